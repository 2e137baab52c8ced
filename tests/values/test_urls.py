import pytest

from pstack_sync._values.urls import redact

CLEAN = "https://git.example.invalid/x.git"


@pytest.mark.parametrize(
    "user",
    [
        "bob:Pelican",
        "Pelican",
        "bob:Pelican/7",
        "bob:7/Pelican",
        "Peli/can",
        "bob:Peli@can",
        "bob:P@eli.can/7",
        "bob:Peli?can#7",
        "bob:Peli can",
        "bob.smith:Pelican/7",
        "bob@example.invalid:Pelican/7",
        "bob:Peli'can",
    ],
)
def test_a_user_and_a_password_go_whatever_characters_they_hold(user):
    assert redact(f"https://{user}@git.example.invalid/x.git") == CLEAN
    assert (
        redact(f"cannot read 'HTTP://{user}@server:8080/x': refused") == "cannot read 'HTTP://server:8080/x': refused"
    )


@pytest.mark.parametrize("password", ["12/Pelican", "12#Pelican", "12?Pelican"])
def test_a_password_that_starts_like_a_port_goes(password):
    assert redact(f"https://bob.smith:{password}@git.example.invalid/x.git") == CLEAN


@pytest.mark.parametrize("rest", ["?private_token=Pelican", "#Pelican", ";key=Pelican", "?to=a@b.invalid&key=Pelican"])
@pytest.mark.parametrize("user", ["", "bob:Pelican@"])
def test_the_query_and_the_fragment_go(user, rest):
    assert redact(f"https://{user}git.example.invalid/x.git{rest}") == CLEAN
    assert redact(f"no '{CLEAN}{rest}/': 403") == f"no '{CLEAN}': 403"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (f"https://example.invalid/ghp_{'a' * 36}/x.git", "https://example.invalid/***/x.git"),
        (f"ssh://glpat-{'a' * 20}@example.invalid/x.git", "ssh://***@example.invalid/x.git"),
        ("ssh://bob:Peli/can@example.invalid/x.git", "ssh://example.invalid/x.git"),
        ("bob:Pelican@example.invalid:team/x.git", "example.invalid:team/x.git"),
        ("https://bob:Pelican@example.invalid/~me@corp.invalid/x", "https://example.invalid/~me@corp.invalid/x"),
        ("https://bob:Pelican@example.invalid/@scope/x", "https://example.invalid/@scope/x"),
        ("https://bob:Pelican@[::1]:80/x", "https://[::1]:80/x"),
    ],
)
def test_a_secret_in_another_part_goes_too(url, shown):
    assert redact(url) == shown


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "ssh://git@example.invalid:22/team/x#1.git",
        "git@example.invalid:team/x.git",
        "file:///home/a@b/what?.git",
        "https://example.invalid:8443/scm/~me@corp.invalid/x.git",
        "http://server/~me@corp.invalid/x.git",
        "http://server/@scope/x.git",
        "git+https://example.invalid/x.git@v1.2",
        "http://server:8080 refused me@example.invalid",
        "base://skills/a.md",
    ],
)
def test_an_address_with_no_secret_stays_whole(text):
    assert redact(text) == text
