"""The web page as a platform. The page itself, which needs the services, is in docmind/web/."""
