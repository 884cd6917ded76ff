from confaudit.analysis.findings import CommonDetails, convert_to_json_types
from tests.report.audits import get_full_audit
from tests.report.details_reference import PAGE, RECORDS, build_page


def test_details_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == build_page(), "run python -m tests.report.details_reference"


def test_details_round_trip_through_their_records():
    for finding in get_full_audit(confidential=True).findings:
        records = RECORDS[finding.analysis]
        record = CommonDetails if finding.verdict == "too_few" or not finding.details else records[0]
        assert convert_to_json_types(finding.get_details(record).to_dict()) == finding.details, (
            finding.analysis
        )
