"""Every setting. A field's name in capitals is its environment variable."""

import hashlib
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    Json,
    PositiveInt,
    SecretStr,
    ValidationInfo,
)

from config.access import MAIN_SOURCE
from config.file import ConfigFile, FileOrigin
from config.providers import provider_name, split_base_url
from config.records import Frozen
from config.values import (
    Duration,
    HostPort,
    HttpUrl,
    ListenAddress,
    Names,
    Prices,
    RedisUrl,
    SocketUrl,
    Token,
    UserPath,
)

DEEPSEEK_URL, DEEPSEEK_MODEL = "https://api.deepseek.com", "deepseek-flash"
OPENAI_URL, OPENAI_MODEL = "https://api.openai.com/v1", "gpt-6.1-terra"
_DAY = 24 * 60 * 60

LogLevel = Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)]
ProviderName = Annotated[str, AfterValidator(provider_name)]


def _with_its_url(model: str | None, info: ValidationInfo) -> str | None:
    url, key = info.data.get("embeddings_base_url", True), info.data.get("embeddings_api_key")
    if (model or url or key) and not (model and url):
        raise ValueError("an embeddings API needs both EMBEDDINGS_BASE_URL and EMBEDDINGS_MODEL")
    return model


class Endpoint(Frozen):
    """One model, and the API that serves it."""

    base_url: str
    model: str
    api_key: SecretStr | None = None
    extra_body: dict[str, Any] = Field(default_factory=dict)
    provider: str | None = None  # unset, it is recognised by the URL and the model's name

    @property
    def id(self) -> str:
        """Names this model at this URL in stored threads. A hash, since a URL may hold a secret."""
        url = split_base_url(self.base_url)[0].removesuffix("/v1")
        return hashlib.sha256(f"{url} {self.model}".encode()).hexdigest()[:16]


class Settings(Frozen):
    """The validated variables and docmind.toml. A platform's `settings_model` adds fields."""

    database_url: SecretStr | None = None  # its engine checks it
    pg_host: str | None = None
    pg_port: int = Field(5432, gt=0, lt=65536)
    pg_db: str | None = None
    pg_user: str | None = None
    pg_password: SecretStr | None = None
    sql_timeout_seconds: Duration = 30
    sql_lock_timeout_seconds: Duration = 5
    sql_pool_size: PositiveInt = 10
    sql_max_rows: PositiveInt = 10_000
    sql_max_bytes: PositiveInt = 10_000_000
    sql_approval_cost: float = Field(5_000_000, gt=0)

    redis_url: RedisUrl | None = None

    llm_base_url: HttpUrl | None = None
    llm_model: str | None = None
    llm_api_key: Token | None = None
    llm_provider: ProviderName | None = None
    llm_context_tokens: int = Field(16_000, ge=1000)
    llm_small_model: bool | None = None  # if unset, its name and context decide
    llm_timeout_seconds: Duration = 120
    llm_extra_body: Json[dict[str, Any]] | None = None
    llm_prices: Prices | None = None
    llm_fallback_base_url: HttpUrl | None = None
    llm_fallback_model: str | None = None
    llm_fallback_api_key: Token | None = None
    llm_fallback_provider: ProviderName | None = None
    llm_fallback_extra_body: Json[dict[str, Any]] | None = None
    llm_fallback_prices: Prices | None = None
    deepseek_api_key: Token | None = None
    deepseek_base_url: HttpUrl = DEEPSEEK_URL
    openai_api_key: Token | None = None
    openai_base_url: HttpUrl = OPENAI_URL

    slack_bot_token: Token | None = None
    slack_app_token: Token | None = None
    slack_signing_secret: Token | None = None
    slack_http_address: ListenAddress = HostPort("127.0.0.1", 3000)
    slack_api_url: HttpUrl | None = None

    discord_token: Token | None = None
    discord_api_url: HttpUrl | None = None
    discord_gateway_url: SocketUrl | None = None

    docmind_web_address: ListenAddress = HostPort("127.0.0.1", 8501)
    docmind_web_url: HttpUrl | None = None
    docmind_web_session_hours: Duration = 12
    docmind_web_link_minutes: Duration = 10
    docmind_oidc_issuer: HttpUrl | None = None
    docmind_oidc_client_id: str | None = None
    docmind_oidc_client_secret: Token | None = None
    docmind_oidc_scopes: str = "openid email profile"

    serper_api_key: Token | None = None
    serper_url: HttpUrl = "https://google.serper.dev"
    serper_timeout_seconds: Duration = 15

    docs_dir: UserPath | None = None
    docmind_index_dir: UserPath | None = None
    docmind_max_file_mb: float = Field(50, gt=0, le=100_000)
    docmind_refresh_seconds: Duration = 10
    docmind_embeddings: bool = True
    embeddings_base_url: HttpUrl | None = None
    embeddings_api_key: Token | None = None
    embeddings_model: Annotated[str | None, AfterValidator(_with_its_url)] = Field(
        None, validate_default=True
    )

    docmind_home: UserPath = Field(default_factory=lambda: platformdirs.user_data_path("docmind"))
    docmind_config: UserPath | None = None
    docmind_tools: Names | None = None
    docmind_max_steps: PositiveInt = 10
    docmind_tool_seconds: Duration = 60
    docmind_thread_days: Duration = 90
    docmind_result_days: Duration = 7
    docmind_results_mb: float = Field(100, gt=0, le=1_000_000)
    docmind_audit_days: Duration = 365
    docmind_approval_minutes: Duration = 60
    docmind_max_question_chars: PositiveInt = 8000
    docmind_questions_per_minute: PositiveInt = 30
    docmind_max_backlog: PositiveInt = 50
    docmind_daily_tokens: PositiveInt | None = None
    docmind_concurrency: PositiveInt = 1000
    docmind_takeover_seconds: float = Field(10, ge=1, le=3600)
    docmind_health_address: ListenAddress | None = None
    docmind_log_level: LogLevel = "INFO"
    docmind_log_questions: bool = False

    # Plain text, because other programs share these variables and may take other values.
    otel_exporter_otlp_endpoint: str | None = None
    otel_exporter_otlp_traces_endpoint: str | None = None
    otel_exporter_otlp_headers: SecretStr | None = None
    otel_service_name: str = "docmind"
    otel_instrumentation_genai_capture_message_content: str = "false"

    file: ConfigFile = Field(default_factory=ConfigFile)
    file_origin: FileOrigin | None = Field(None, repr=False)  # for config/live.py

    @property
    def source_urls(self) -> dict[str, str]:
        """Of the sources that are set up. Main's is empty when PG_DB and its like stand for it."""
        urls = {name: each.url for name, each in self.file.sources.items() if each.url}
        if self.database_url or self.pg_db or not urls:
            urls = {MAIN_SOURCE: self.database_url or SecretStr(""), **urls}
        return {name: url.get_secret_value() for name, url in urls.items()}

    @property
    def endpoint(self) -> Endpoint | None:
        """The model to ask. A provider's own key is only ever sent to that provider's URL."""
        providers = (
            (self.deepseek_api_key, self.deepseek_base_url, DEEPSEEK_MODEL),
            (self.openai_api_key, self.openai_base_url, OPENAI_MODEL),
        )
        url, key, model = self.llm_base_url, self.llm_api_key, self.llm_model
        for its_key, its_url, its_model in providers:
            if its_key and (url is None or _same_api(url, its_url)):
                url, key, model = url or its_url, key or its_key, model or its_model
                break
        if not (url and model):
            return None
        return Endpoint(
            base_url=url,
            model=model,
            api_key=key,
            extra_body=self.llm_extra_body or {},
            provider=self.llm_provider,
        )

    @property
    def fallback_endpoint(self) -> Endpoint | None:
        first = self.endpoint
        if not (first and self.llm_fallback_model):
            return None
        url = self.llm_fallback_base_url or first.base_url
        shared_key = first.api_key if _same_api(url, first.base_url) else None
        key = self.llm_fallback_api_key or shared_key
        return Endpoint(
            base_url=url,
            model=self.llm_fallback_model,
            api_key=key,
            extra_body=self.llm_fallback_extra_body or {},
            provider=self.llm_fallback_provider,
        )

    @property
    def traces_url(self) -> str | None:
        base = self.otel_exporter_otlp_endpoint
        return self.otel_exporter_otlp_traces_endpoint or (base and f"{base.rstrip('/')}/v1/traces")

    @property
    def traces_have_content(self) -> bool:
        asked = self.otel_instrumentation_genai_capture_message_content.lower()
        return asked in ("true", "span_only", "span_and_event")

    @property
    def max_file_bytes(self) -> int:
        return round(self.docmind_max_file_mb * 1_000_000)

    @property
    def max_data_file_bytes(self) -> int:
        """A table needs far less memory than a document, so its default is higher."""
        is_set = "docmind_max_file_mb" in self.model_fields_set
        return self.max_file_bytes if is_set else 2 * self.max_file_bytes

    @property
    def thread_seconds(self) -> int:
        return max(1, round(self.docmind_thread_days * _DAY))

    @property
    def result_seconds(self) -> int:
        return max(1, round(self.docmind_result_days * _DAY))


def _same_api(one: str, other: str) -> bool:
    return one.rstrip("/").removesuffix("/v1") == other.rstrip("/").removesuffix("/v1")
