"""Which key goes where, and that none comes back out."""

import traceback

import pytest

from tests.support.server import Raw, completion, error
from workbench.core.errors import InputError, WorkbenchError
from workbench.judges.backend import traits_of
from workbench.judges.backends.openai.address import OPENAI, address_of, is_remote, key_variable
from workbench.judges.backends.openai.connection import EndpointClient
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.keys import validate

AMBIENT, TEAM, GATEWAY = "sk-ambient-made-up", "team-made-up-key", "gw-made-up-71x9"


@pytest.fixture(autouse=True)
def keys(home, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "AZURE_OPENAI_AD_TOKEN"):
        monkeypatch.setenv(name, AMBIENT)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {AMBIENT}\nAuthorization: Bearer {AMBIENT}")
    monkeypatch.setenv("TEAM_KEY", TEAM + "\n")


@pytest.mark.parametrize(
    ("base_url", "variable"),
    [
        (None, "OPENAI_API_KEY"),
        ("https://API.openai.com:443/v1/chat/completions", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("http://localhost:8000/v1", None),
    ],
)
def test_openais_key_is_meant_only_for_openai(base_url, variable):
    spec = EndpointSpec("openai:m", base_url=base_url)
    assert key_variable(spec) == variable
    assert (address_of(spec) == OPENAI) == bool(variable)


def test_only_this_machine_is_not_remote():
    local = ["http://localhost:1/v1", "http://127.0.0.1/v1", "http://[::1]:80", "http://0.0.0.0:8000"]
    remote = [OPENAI, "http://192.0.2.1/v1", "http://localhost.example/v1", "http://127.0.0.1.example"]
    assert [address for address in local + remote if is_remote(address)] == remote


def test_another_address_gets_nothing_from_the_openai_variables(bench):
    server = bench.serve()
    bench.ask(bench.judge(server))
    assert not any("authorization" in request.headers for request in server.requests)
    bench.ask(bench.judge(server, api_key_env="TEAM_KEY"))
    assert server.requests[-1].headers["authorization"] == f"Bearer {TEAM}"
    assert AMBIENT not in repr(server.requests)


def test_openai_base_url_gets_the_key_and_the_organisation(bench, monkeypatch):
    server, other = bench.serve(key=AMBIENT), bench.serve()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    assert bench.ask(bench.judge(None))[0].value == 3
    assert server.requests[-1].headers["openai-organization"] == AMBIENT
    bench.judge(other)
    assert AMBIENT not in repr(other.requests)


def test_a_redirect_is_not_followed(bench):
    elsewhere = bench.serve()
    server = bench.serve(fault=lambda request: Raw(307, "", {"Location": elsewhere.url + "/chat/completions"}))
    with pytest.raises(InputError, match="redirects"):
        bench.judge(server, api_key_env="TEAM_KEY")
    assert elsewhere.requests == []


def test_azure_is_reached_by_deployment_and_version(bench):
    server = bench.serve(key=TEAM)
    address = server.url.removesuffix("/v1")
    bench.ask(bench.judge(server, base_url=address, api_version="2024-10-21", api_key_env="TEAM_KEY"))
    assert server.requests[-1].path == "/openai/deployments/scripted/chat/completions?api-version=2024-10-21"
    assert server.requests[-1].headers["api-key"] == TEAM
    assert AMBIENT not in repr(server.requests)


def test_a_missing_or_broken_key_is_reported_before_any_request(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("TEAM_KEY", "two\nlines")
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        EndpointClient(EndpointSpec("openai:m"))
    with pytest.raises(InputError, match="TEAM_KEY holds a line break"):
        EndpointClient(EndpointSpec("openai:m", api_key_env="TEAM_KEY"))


def test_credentials_in_openai_base_url_are_refused_and_not_repeated(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://me:{TEAM}@localhost/v1")
    with pytest.raises(InputError, match="OPENAI_BASE_URL") as caught:
        address_of(EndpointSpec("openai:m"))
    assert TEAM not in str(caught.value)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 500])
def test_an_echoed_key_reaches_no_message_or_traceback(bench, status):
    server = bench.serve(fault=lambda request: error(status, f"Bad: {request.headers['authorization']}"))
    with pytest.raises(WorkbenchError) as caught:
        bench.judge(server, api_key_env="TEAM_KEY", retries=1)
    report = "".join(traceback.TracebackException.from_exception(caught.value, capture_locals=True).format())
    assert TEAM not in report
    assert ("the key in TEAM_KEY" if status == 401 else "Bearer [key]") in str(caught.value)


def test_an_echoed_key_reaches_no_verdict(bench):
    replies = {"a": f"Score: 4\n{TEAM}", "b": completion(None, refusal=TEAM), "c": error(400, TEAM)}
    judge = bench.judge(bench.serve(replies.get), api_key_env="TEAM_KEY")
    verdicts = bench.ask(judge, list(replies))
    assert [verdict.status for verdict in verdicts] == ["ok", "refused", "blocked"]
    assert TEAM not in repr((verdicts, vars(judge)))


def test_a_crash_inside_the_client_leaves_no_traceback_to_hold_the_key(bench, monkeypatch):
    def crash(transport, request):
        raise ValueError(request.headers["authorization"])

    judge = bench.judge(bench.serve(), api_key_env="TEAM_KEY", retries=0)
    monkeypatch.setattr("httpx2.HTTPTransport.handle_request", crash)
    assert bench.ask(judge)[0].detail == "ValueError: Bearer [key]"


@pytest.mark.parametrize("part", [slice(None, -4), slice(6, None), slice(20, 29)])
def test_a_part_of_a_key_reaches_no_message_or_verdict(bench, monkeypatch, part):
    monkeypatch.setenv("TEAM_KEY", key := "sk-made-up-4fT9xQ2mZ7pL0aB6cD8eH3jK5n")
    replies = {"a": f"Score: 4\nSent by {key[part]}...", "b": error(500, f"Bad upstream key {key[part]}***")}
    found = bench.ask(bench.judge(bench.serve(replies.get), api_key_env="TEAM_KEY", retries=0), list(replies))
    assert (found[0].reply, found[1].detail) == ("Score: 4\nSent by [key]...", "HTTP 500: Bad upstream key [key]***")


def test_a_gateway_gets_its_headers_from_the_environment_and_they_are_never_shown(bench, monkeypatch):
    server = bench.serve(lambda prompt: error(500, f"Bad header {GATEWAY[:-2]}"))
    headers = {"headers_env": {"X-Gateway-Key": "GATEWAY_KEY"}, "api_key_env": "TEAM_KEY", "retries": 0}
    with pytest.raises(InputError, match=r"GATEWAY_KEY is not set\. Set it to the value of the header X-Gateway-Key"):
        bench.judge(server, **headers)
    monkeypatch.setenv("GATEWAY_KEY", GATEWAY)
    judge = bench.judge(server, **headers)
    assert bench.ask(judge)[0].detail == "HTTP 500: Bad header [key]"
    sent = server.requests[-1].headers
    assert (sent["x-gateway-key"], sent["authorization"]) == (GATEWAY, f"Bearer {TEAM}")
    assert GATEWAY not in repr((judge.spec, judge.info))
    assert judge.info.fingerprint == bench.judge(server).info.fingerprint
    assert "$GATEWAY_KEY" in traits_of(judge.spec).permissions[0]


@pytest.mark.parametrize("headers", [{"X-Key": f"Bearer {GATEWAY}"}, {"Host": "HOST"}, {"X-Key: a\nX": "NAME"}])
def test_a_header_that_holds_its_value_or_cannot_be_set_is_refused(headers):
    with pytest.raises(InputError, match="headers_env") as caught:
        validate(EndpointSpec("openai:m", headers_env=headers))
    assert GATEWAY not in str(caught.value)
