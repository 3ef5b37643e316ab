"""An OpenID Connect provider on loopback, which checks the client as a real one does."""

import base64
import hashlib
import secrets
import time

from aiohttp import BasicAuth, web
from joserfc import jwt
from joserfc.jwk import ECKey
from yarl import URL

CLIENT, SECRET = "docmind", "oidc-secret-0123456789"


class OpenIdProvider:
    """Signs in whoever `claims` describes, with no form. They may also replace `aud` and so on."""

    def __init__(self):
        self.claims = {}
        self.userinfo = None  # the claims that only its endpoint gives; None makes that fail
        self.key = self.signing_key = ECKey.generate_key("P-256", {"kid": "1"})
        self._codes = {}

    @property
    def env(self):
        return {
            "DOCMIND_OIDC_ISSUER": self.url,
            "DOCMIND_OIDC_CLIENT_ID": CLIENT,
            "DOCMIND_OIDC_CLIENT_SECRET": SECRET,
        }

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/.well-known/openid-configuration", self._discovery)
        app.router.add_get("/keys", self._keys)
        app.router.add_get("/authorize", self._authorize)
        app.router.add_post("/token", self._token)
        app.router.add_get("/userinfo", self._userinfo)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _discovery(self, request):
        return web.json_response(
            {
                "issuer": self.url,
                "authorization_endpoint": f"{self.url}/authorize",
                "token_endpoint": f"{self.url}/token",
                "userinfo_endpoint": f"{self.url}/userinfo",
                "jwks_uri": f"{self.url}/keys",
                "id_token_signing_alg_values_supported": ["ES256"],
            }
        )

    async def _keys(self, request):
        return web.json_response({"keys": [self.key.as_dict(private=False)]})

    async def _userinfo(self, request):
        if self.userinfo is None:
            raise web.HTTPUnauthorized
        return web.json_response({"sub": "1", **self.userinfo})

    async def _authorize(self, request):
        asked, code = request.query, secrets.token_hex()
        assert asked["client_id"] == CLIENT and "openid" in asked["scope"].split()
        self._codes[code] = asked
        raise web.HTTPFound(URL(asked["redirect_uri"]).with_query(code=code, state=asked["state"]))

    async def _token(self, request):
        form = await request.post()
        asked = self._codes.pop(form["code"])
        assert BasicAuth.decode(request.headers["Authorization"])[:2] == (CLIENT, SECRET)
        assert form["redirect_uri"] == asked["redirect_uri"]
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        assert proof.decode().rstrip("=") == asked["code_challenge"]
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT, "sub": "1", "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"], "email_verified": True, **self.claims}
        token = jwt.encode({"alg": "ES256", "kid": "1"}, claims, self.signing_key)
        return web.json_response({"access_token": "a", "token_type": "Bearer", "id_token": token})
