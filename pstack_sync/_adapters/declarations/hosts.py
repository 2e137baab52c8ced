"""A host's built-in rules and names."""

from functools import cache
from typing import Any

import yaml

from pstack_sync._adapters.package_data import DATA
from pstack_sync._core.piisms import HostRule, Rule
from pstack_sync._core.spec import Spec

HOSTS = ("pi", "none")


@cache
def _host(name: str) -> Any:
    return yaml.load((DATA / "hosts" / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)


def pi_names(what: str) -> frozenset[str]:
    """One of the lists under `names` in `data/hosts/pi.yaml`."""
    return frozenset(_host("pi")["names"][what])


@cache
def host_rules(host: str) -> tuple[HostRule, ...]:
    if host == "none":
        return ()
    return tuple(HostRule(**rule | {"needs": tuple(rule["needs"])}) for rule in _host(host)["rules"])


def rules_for(spec: Spec) -> tuple[Rule, ...]:
    provided = spec.provided()
    return (*[rule for rule in host_rules(spec.host) if rule.id not in provided], *spec.forbid)
