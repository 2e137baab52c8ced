from tests.extending import base, team  # noqa: F401
