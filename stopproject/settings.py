"""Every setting that an operator changes is an environment variable: see docs/configuration.md."""

from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from stopproject import environment
from stopproject.variables import SMTP_PORTS

# Lets Django's classes take type parameters, as in ModelAdmin[Run].
django_stubs_ext.monkeypatch()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

try:
    _env = environment.read_variables()
    DATA_DIR = environment.data_folder("STOPPROJECT_DATA_DIR")
    SECRET_KEY = _env.STOPPROJECT_SECRET_KEY or environment.stored_secret(DATA_DIR / "secret.key")
except ImproperlyConfigured as error:
    # This ends every way of starting, Daphne's too, with the sentence and no traceback.
    raise SystemExit(str(error)) from None

DEBUG = _env.STOPPROJECT_DEBUG

OPENAI_BASE_URL = _env.OPENAI_BASE_URL
OPENAI_API_KEY = _env.OPENAI_API_KEY
OPENAI_MODEL = _env.OPENAI_MODEL
MODEL_HUB_URL = _env.HF_ENDPOINT
LOCAL_EMBEDDINGS = _env.STOPPROJECT_EMBEDDINGS

ABANDON_AFTER_SECONDS = _env.STOPPROJECT_ABANDON_AFTER
API_REQUESTS_PER_MINUTE = _env.STOPPROJECT_RATE_LIMIT
MAX_LIVE_RUNS = int(_env.STOPPROJECT_MAX_RUNS)
DRAIN_SECONDS = _env.STOPPROJECT_DRAIN
LEASE_SECONDS = _env.STOPPROJECT_LEASE
METRICS_TOKEN = _env.STOPPROJECT_METRICS_TOKEN
# Fits the longest message even if each of its characters is escaped to 12 bytes.
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
# This limits a stop, a socket's message and whatever needs no sign-in. The longest password fits.
SMALL_BODY_BYTES = 32 * 1024
WRITES_TITLES = _env.STOPPROJECT_TITLES == "model"
MAX_UPLOAD_BYTES = 50 * 1024 * 1024
FILE_QUOTA_BYTES = int(_env.STOPPROJECT_FILE_QUOTA_MB * 1024 * 1024)
MEDIA_ROOT = DATA_DIR / "uploads"

TOOLS = [
    "agents.builtin_tools.fetch_url",
    "agents.builtin_tools.web_search",
    "agents.builtin_tools.search_knowledge",
    "agents.builtin_tools.wait",
    *_env.STOPPROJECT_TOOLS,
]
FETCH_ALLOW = _env.STOPPROJECT_FETCH_ALLOW
SANDBOX = _env.STOPPROJECT_SANDBOX
# In a checkout, scripts/sandbox puts the libraries for an agent's code here.
FETCHED_SANDBOX = ASSETS_DIR / ".tools" / "sandbox"

ALLOWED_HOSTS = [".localhost", "127.0.0.1", "[::1]"]
PUBLIC_URL = _env.STOPPROJECT_URL
if PUBLIC_URL:
    _url = urlsplit(PUBLIC_URL)
    ALLOWED_HOSTS.append(_url.netloc.removesuffix(f":{_url.port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    if _url.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_HSTS_SECONDS = 180 * 86400
        SECURE_HSTS_INCLUDE_SUBDOMAINS = True
        SILENCED_SYSTEM_CHECKS = [
            # The proxy redirects to HTTPS. Doing so here would turn away probes on loopback.
            "security.W008",
            # Browsers' preload list binds a whole domain for years, which is its owner's choice.
            "security.W021",
        ]

TRUSTED_PROXIES = _env.STOPPROJECT_PROXIES
if PUBLIC_URL and not TRUSTED_PROXIES:
    TRUSTED_PROXIES = [ip_network("127.0.0.1"), ip_network("::1")]

SENDS_MAIL = bool(_env.STOPPROJECT_EMAIL_URL)
if _mail := _env.STOPPROJECT_EMAIL_URL:
    EMAIL_BACKEND = "agents.people.mail.MailBackend"
    DEFAULT_FROM_EMAIL = _env.STOPPROJECT_EMAIL_FROM
    EMAIL_HOST, EMAIL_PORT = str(_mail.host).strip("[]"), _mail.port or SMTP_PORTS[_mail.scheme]
    EMAIL_HOST_USER = unquote(_mail.username or "")
    EMAIL_HOST_PASSWORD = unquote(_mail.password or "")
    EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+tls", _mail.scheme == "smtps"
    EMAIL_TIMEOUT = 20

OIDC_ISSUER = _env.STOPPROJECT_OIDC_ISSUER
OIDC_CLIENT_ID = _env.STOPPROJECT_OIDC_CLIENT_ID
OIDC_CLIENT_SECRET = _env.STOPPROJECT_OIDC_CLIENT_SECRET
OIDC_NAME = _env.STOPPROJECT_OIDC_NAME
OIDC_SIGN_UP = _env.STOPPROJECT_OIDC_SIGN_UP == "open"
SOCIALACCOUNT_ADAPTER = "agents.people.oidc_http.SocialAdapter"

INSTALLED_APPS = [
    "daphne",
    "agents",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "servestatic",
    "django.contrib.staticfiles",
    "ninja",
    "agents.people.apps.AccountTables",
    "agents.people.apps.SocialAccountTables",
]

MIDDLEWARE = [
    "agents.web.language.page_language",
    "agents.api.middleware.small_bodies",
    "stopproject.middleware.probes_at_any_host",
    "agents.api.middleware.straight_to_api",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "stopproject.middleware.policy_headers",
    "agents.web.middleware.redirects_for_scripts",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "agents.web.middleware.DatabaseErrorPages",
]

ROOT_URLCONF = "stopproject.urls"
ASGI_APPLICATION = "stopproject.asgi.application"
# Consumers use the default. agents/broadcast carries messages between it and `workers`.
CHANNEL_LAYERS: dict[str, Any] = {
    "default": {
        "BACKEND": "stopproject.channel_layer.LocalLayer",
        # By default a group forgets a member after a day, and the runner lives longer.
        "CONFIG": {"group_expiry": 10 * 365 * 86400},
    },
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {"chat": "agents.web.templatetags"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "stopproject.sqlite3",
        "OPTIONS": {
            # A deferred transaction that later writes fails at once with "database is locked".
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    },
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORAGES = {
    "default": {"BACKEND": "agents.models.storage.FolderStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

_postgresql = _env.DATABASE_URL
USES_POSTGRESQL = bool(_postgresql)
if USES_POSTGRESQL:
    # The threads of agents/db.py keep eight connections, and pages need at least one more.
    _pool_size = max(int(_env.STOPPROJECT_DB_CONNECTIONS), 9)
    DATABASES["default"] = _postgresql | {
        "ENGINE": "stopproject.postgresql",
        "OPTIONS": {
            "application_name": "stopproject",
            "connect_timeout": 5,
            "tcp_user_timeout": 10_000,
            "keepalives_idle": 10,
            **_postgresql.get("OPTIONS", {}),
            # It gives up reconnecting soon, or its back-off would outlast the outage.
            "pool": {"min_size": 1, "max_size": _pool_size, "reconnect_timeout": 0.2},
        },
    }
    STORAGES["default"] = {"BACKEND": "agents.models.storage.DatabaseStorage"}

REDIS_URL = _env.REDIS_URL
if REDIS_URL:
    CHANNEL_LAYERS["workers"] = {
        # The other Redis layer does not survive a restart of Redis.
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL], "prefix": f"stopproject.{_postgresql.get('NAME', '')}"},
    }

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
PASSWORD_RESET_TIMEOUT = 86400
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "Simplified Chinese")]
LOCALE_PATHS = [PACKAGE_DIR.parent / "agents" / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 86400
LANGUAGE_COOKIE_SAMESITE = "Lax"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Served from where they are installed, so that no way of starting needs collectstatic first.
SERVESTATIC_USE_FINDERS = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "stopproject.logs.TextFormatter"},
        "json": {"()": "stopproject.json_logs.JsonFormatter"},
    },
    "filters": {
        "no_refusals": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", None) not in {502, 503},
        }
    },
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": _env.STOPPROJECT_LOG_FORMAT,
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "agents": {"level": "INFO"},
        "daphne.server": {"level": "INFO"},
        "django": {"handlers": [], "level": "WARNING"},
        # Refusals are answered to the client, and a path may hold the first-run secret.
        "django.request": {"level": "ERROR", "filters": ["no_refusals"]},
        # These log each attempt during an outage, which the app reports once.
        "channels_redis": {"level": "CRITICAL"},
        "psycopg.pool": {"level": "ERROR"},
    },
}
