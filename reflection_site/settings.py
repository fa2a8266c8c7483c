"""Settings for both set-ups. docs/settings.md lists the environment variables."""

import base64
import os
import secrets
import sqlite3
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from . import home
from .environment import Environment

env = Environment()

# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

# Redraft

REDRAFT_HOME = home.prepare(env.str("REDRAFT_HOME", ""))
REDRAFT_URL = env.origin("REDRAFT_URL", "https", "http")
REDRAFT_LEASE_SECONDS = env.whole_number("REDRAFT_LEASE_SECONDS", 60)
REDRAFT_MODEL_ATTEMPTS = env.whole_number("REDRAFT_MODEL_ATTEMPTS", 6)
REDRAFT_CONCURRENCY = env.whole_number("REDRAFT_CONCURRENCY", 16)
REDRAFT_WEB_THREADS = env.whole_number("REDRAFT_WEB_THREADS", 16, least=2)
REDRAFT_API_RATE = env.whole_number("REDRAFT_API_RATE", 12_000)
REDRAFT_ROUTER_RETENTION_DAYS = env.whole_number("REDRAFT_ROUTER_RETENTION_DAYS", 30)
REDRAFT_RETENTION_DAYS = env.whole_number("REDRAFT_RETENTION_DAYS", 0, least=0)
REDRAFT_METRICS_TOKEN = env.str("REDRAFT_METRICS_TOKEN", "")
REDRAFT_ENCRYPTION_KEYS = env.entries("REDRAFT_ENCRYPTION_KEYS") or (
    home.secret(REDRAFT_HOME / "encryption-key", lambda: base64.urlsafe_b64encode(os.urandom(32)).decode()),
)
REDRAFT_KEYS_IN_ENVIRONMENT = [name for name in ("REDRAFT_ENCRYPTION_KEYS", "REDRAFT_SECRET_KEY") if name in env]
OPENAI_API_KEY = env.str("OPENAI_API_KEY", "")
OPENAI_BASE_URL = env.address("OPENAI_BASE_URL", "https", "http")
REDRAFT_MODEL = env.str("REDRAFT_MODEL", "")
REDRAFT_MODEL_TIMEOUT = env.whole_number("REDRAFT_MODEL_TIMEOUT", 0, least=0, most=3600)
REDRAFT_MODEL_CONCURRENCY = env.whole_number("REDRAFT_MODEL_CONCURRENCY", 0, least=0, most=10_000)
DATABASE_URL = env.address("DATABASE_URL", "postgresql", "postgres")
REDIS_URL = env.address("REDIS_URL", "redis", "rediss")

# None when unset: then only the embedded set-up may call loopback, and `serve` ends that if it listens more widely.
# Here an empty variable is not an unset one: it allows nothing.
REDRAFT_OUTBOUND_ALLOW = env.entries("REDRAFT_OUTBOUND_ALLOW") if "REDRAFT_OUTBOUND_ALLOW" in os.environ else None
REDRAFT_TRUST_LOOPBACK = not (DATABASE_URL or REDIS_URL)
REDRAFT_OUTBOUND_PROXY = env.origin("REDRAFT_OUTBOUND_PROXY", "http", "https")
REDRAFT_CA_BUNDLE = env.certificates("REDRAFT_CA_BUNDLE")

# Django

SECRET_KEY = env.str("REDRAFT_SECRET_KEY", "") or home.secret(
    REDRAFT_HOME / "secret-key", lambda: secrets.token_urlsafe(50)
)
DEBUG = False
ROOT_URLCONF = "reflection_site.urls"
WSGI_APPLICATION = "reflection_site.wsgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = env.str("REDRAFT_TIME_ZONE", "UTC")
USE_I18N = False

INSTALLED_APPS = [
    "reflection_site",
    "reviews",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "reviews.web.once.OnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["reviews.templatetags.form_tokens"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

DATA_UPLOAD_MAX_MEMORY_SIZE = 20_000_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # Each rule of a critic is several fields.

# Storage

DATABASES: dict[str, dict[str, Any]]
if DATABASE_URL:
    from .postgresql.connection import Connection  # psycopg is slow to import.

    _database = env.checked("DATABASE_URL", "postgresql://user:password@host:port/name", env.db_url_config, None)
    _pool = {"connection_class": Connection, "min_size": 1, "max_size": 10, "timeout": 15, "reconnect_timeout": 5}
    _database.setdefault("OPTIONS", {})["pool"] = _pool
    DATABASES = {"default": _database | {"ENGINE": "reflection_site.postgresql"}}
elif sqlite3.sqlite_version_info < (3, 35):
    # Django takes 3.31, but only RETURNING gives the ids of rows that are made in bulk.
    raise ImproperlyConfigured(
        f"This Python has SQLite {sqlite3.sqlite_version}, and Redraft needs 3.35 or later. "
        "Use a newer Python, or PostgreSQL with DATABASE_URL."
    )
else:
    DATABASES = {
        "default": {
            "ENGINE": "reflection_site.sqlite",
            "NAME": REDRAFT_HOME / home.DATABASE_FILE,
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            },
        }
    }

# Sign-in limits count here. The database is shared by all processes and, unlike Redis, is needed to sign in anyway.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "redraft_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # For values that may be a few seconds old, and are not worth a query.
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

# Security

_public = urlsplit(REDRAFT_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.entries("REDRAFT_ALLOWED_HOSTS")]
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 31_536_000
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
    # HSTS for subdomains and browsers' preload lists binds hosts that are not ours to decide for.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
ALLAUTH_TRUSTED_PROXY_COUNT = env.whole_number("REDRAFT_PROXY_COUNT", int(_public.scheme == "https"), least=0)
# Cookies are shared by every port of a host, so the usual names would clash with other apps on localhost.
SESSION_COOKIE_NAME = "redraft_session"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],
        "font-src": [SELF],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Accounts

AUTH_USER_MODEL = "reviews.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_ENABLED = False
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Redraft] "
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_ADAPTER = "reviews.features.people.accounts.adapters.AccountAdapter"
ACCOUNT_REAUTHENTICATION_METHODS = {"password", "mfa"}
MFA_ADAPTER = "reviews.features.people.accounts.adapters.TwoStepAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True  # An address that came by invitation link is unproven.
MFA_TOTP_ISSUER = "Redraft"
MFA_TOTP_TOLERANCE = 1

REDRAFT_OIDC_ISSUER = env.address("REDRAFT_OIDC_ISSUER", "https", "http").rstrip("/")
REDRAFT_OIDC_NAME = env.str("REDRAFT_OIDC_NAME", "Single sign-on")
SOCIALACCOUNT_ADAPTER = "reviews.features.people.accounts.sso.SsoAdapter"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if REDRAFT_OIDC_ISSUER:
    if not env.str("REDRAFT_OIDC_CLIENT_ID", ""):
        raise ImproperlyConfigured("REDRAFT_OIDC_CLIENT_ID: needed when REDRAFT_OIDC_ISSUER is set.")
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "APP": {
            "provider_id": "sso",
            "name": REDRAFT_OIDC_NAME,
            "client_id": env.str("REDRAFT_OIDC_CLIENT_ID", ""),
            "secret": env.str("REDRAFT_OIDC_CLIENT_SECRET", ""),
            "settings": {"server_url": REDRAFT_OIDC_ISSUER, "oauth_pkce_enabled": True},
        }
    }

EMAIL_URL = env.address("EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl")
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = env.str("REDRAFT_EMAIL_FROM", f"redraft@{_public.hostname or 'localhost'}")
if EMAIL_URL:
    vars().update(env.checked("EMAIL_URL", "smtp+tls://user:password@host:port", env.email_url_config, None))
    EMAIL_BACKEND = "reflection_site.mail.EmailBackend"

REDRAFT_LOG_FORMAT = env.str("REDRAFT_LOG_FORMAT", "text")
if REDRAFT_LOG_FORMAT not in ("text", "json", "debug"):
    raise ImproperlyConfigured("REDRAFT_LOG_FORMAT: expected text, json or debug.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "reflection_site.logs.TextFormatter"},
        "debug": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "reflection_site.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": REDRAFT_LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "apprise": {"level": "CRITICAL"},  # It logs the parts of an address that it refuses, which are secrets.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "reviews.events": {"level": "INFO" if REDRAFT_LOG_FORMAT == "json" else "WARNING"},
        "waitress.queue": {"level": "ERROR"},
    },
}

# Celery. The database holds all work, so messages need no acknowledgement, result or retry.

CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_DEFAULT_QUEUE = "redraft"
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # Affects no task; silences a warning.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1 if REDIS_URL else 0
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"socket_timeout": 5, "socket_connect_timeout": 2} if REDIS_URL else {"polling_interval": 0.02}
)
if REDIS_URL.startswith("rediss://"):
    # Left to itself, kombu takes any certificate.
    CELERY_BROKER_USE_SSL = {
        "ssl_cert_reqs": ssl.CERT_REQUIRED,
        "ssl_check_hostname": True,
        "ssl_ca_certs": REDRAFT_CA_BUNDLE or None,
    }
