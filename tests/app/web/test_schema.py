"""Requests made up from the API's own schema, valid and not, never meet a server error."""

import hypothesis
import pytest
import schemathesis

from tests.support import NO_MODEL, totals

# These would leave nothing for the rest to work on, so they come last.
LAST = ("DELETE /api/v1/exams/{exam_id}", "DELETE /api/v1/tokens/{token_id}")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_schemathesis_finds_no_server_error(client, person, post, work):
    post(totals(candidates=6, stations=2), settings=NO_MODEL)
    work("standard")
    person("member")
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    operations = sorted((each.ok() for each in schema.get_all_operations()), key=lambda each: each.label in LAST)
    statuses = set()

    def try_out(operation, mode):
        @hypothesis.settings(max_examples=6, suppress_health_check=list(hypothesis.HealthCheck), phases=["generate"])
        @hypothesis.given(operation.as_strategy(generation_mode=mode), hypothesis.strategies.integers(0, 3))
        def call(case, astray):
            if not astray % 2 or mode == schemathesis.GenerationMode.POSITIVE:
                case.path_parameters |= {name: 1 for name in case.path_parameters if name.endswith("_id")}
            case.headers.pop("Authorization", None)
            request = case.as_transport_kwargs("http://testserver")
            answer = client.request(**{name: value for name, value in request.items() if name != "cookies"})
            assert answer.status_code < 500, case
            statuses.add(answer.status_code)

        call()

    for operation in operations:
        for mode in schemathesis.GenerationMode if operation.body else [schemathesis.GenerationMode.POSITIVE]:
            try_out(operation, mode)
        work("standard")
    assert len(operations) > 35
    assert {200, 201, 204, 404, 409, 422} <= statuses
