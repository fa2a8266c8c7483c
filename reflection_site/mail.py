import ssl

from django.core.mail.backends import smtp
from django.utils.functional import cached_property

from reviews.core.outbound import outbound


class EmailBackend(smtp.EmailBackend):
    """Django's, trusting REDRAFT_CA_BUNDLE too."""

    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        return outbound().tls_context()
