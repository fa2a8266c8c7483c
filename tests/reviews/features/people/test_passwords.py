import pytest
from django.contrib.auth.hashers import MD5PasswordHasher
from django.db import connection

from reviews.features.people import first_admin, invitations, memberships
from reviews.models import Role, User
from tests.support.world import PASSWORD


class HasherOutsideTransactions(MD5PasswordHasher):
    def encode(self, password, salt):
        assert not connection.in_atomic_block
        return super().encode(password, salt)


@pytest.mark.django_db(transaction=True)
def test_no_writer_waits_while_a_new_password_is_hashed(settings):
    settings.PASSWORD_HASHERS = [f"{__name__}.HasherOutsideTransactions"]
    admin = first_admin.add_first_admin(first_admin.setup_token(), "ada@example.com", PASSWORD)
    memberships.add_member(admin.team, "bo@example.com", Role.VIEWER, password=PASSWORD)
    invitation, _ = invitations.invite(admin, "cy@example.com", Role.VIEWER)
    invitations.accept_as_new(invitation, name="", password=PASSWORD)
    assert [user.check_password(PASSWORD) for user in User.objects.all()] == [True] * 3
