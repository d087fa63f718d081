"""Every page of an exam, in the order of its menu: the address, the title, the right it needs, and what shows it."""

from collections.abc import Callable

from fastapi import Response

from app.report.pages import (
    borderline,
    candidates,
    domains,
    fairness,
    findings,
    linking,
    quality,
    raters,
    standard,
)
from app.report.pages.irt import curves, items, measurement
from app.web.gate.routes import Router
from app.web.pages import board, export, history, plan, removal, what_if
from app.web.pages.accounts import roles
from app.web.pages.fairness import fairness_page
from app.web.pages.feedback.choices import feedback_page, preview_page
from app.web.pages.feedback.comments import comments_page
from app.web.pages.frame import Page
from app.web.pages.reports import comparison_page, overview_page, rater_detail_page, report, trace_page
from app.web.pages.sending import addresses, mailing, outbox
from app.web.pages.series import names, years
from app.web.pages.series import reports as series
from app.web.pages.set_up import check, settings

_OF_FEEDBACK: dict[str, Callable[..., Response]] = {
    "feedback/comments": comments_page,
    "feedback/preview": preview_page,
}
_SENDING: dict[str, Callable[..., Response]] = {
    "sending/check": mailing.check_page,
    "sending/merge": mailing.merge_page,
    "sending/sheet": mailing.preview_page,
    "sending/person": addresses.person_page,
    "sending/addresses": addresses.addresses_page,
}
MENU = {
    "Overview": [Page("", "Overview", "read", overview_page)],
    "Who passes?": [
        Page("candidates", "Candidates", "read", report(candidates.candidates), {"candidates/{number}": trace_page}),
        Page("borderline", "Close decisions", "read", report(borderline.borderline)),
        Page("what-if", "What if", "read", what_if.what_if_page),
    ],
    "Is the exam sound?": [
        Page("findings", "Findings", "read", report(findings.findings)),
        Page("standard", "Cuts", "read", report(standard.standard)),
        Page("quality", "Quality", "read", report(quality.quality)),
        Page("domains", "Domains", "read", report(domains.domains), applies=domains.has_domains),
        Page("items", "Items", "read", report(items.items)),
        Page("curves", "Curves", "read", report(curves.curves), is_technical=True),
        Page("measurement", "Measurement", "read", report(measurement.measurement), is_technical=True),
        Page("comparison", "Comparison", "read", comparison_page, is_technical=True),
    ],
    "Was it fair?": [
        Page("raters", "Raters", "read", report(raters.raters), {"raters/{number}": rater_detail_page}),
        Page("fairness", "Fairness", "read", fairness_page, applies=fairness.has_fairness),
        Page("linking", "Linking", "read", report(linking.linking), is_technical=True),
    ],
    "Board": [
        Page("agenda", "Agenda", "read", board.agenda_page),
        Page("sign-off", "Sign-off", "read", board.sign_off_page),
        Page("documents", "Documents", "read", board.documents_page),
        Page("history", "History", "read", history.history_page, {"difference": history.difference_page}),
        Page("people", "People", "read", roles.members_page),
        Page("sharing", "Sharing", "read_names", roles.sharing_page),
    ],
    "Send results": [
        Page("feedback", "Feedback", "change", feedback_page, _OF_FEEDBACK),
        Page("sending", "Sending", "change", outbox.outbox_page, _SENDING),
        Page("export", "Student records", "change", export.export_page),
    ],
    "Other years": [
        Page("years", "Other years", "read", years.years_page),
        Page("bank", "Station bank", "read", series.bank_page, {"bank/{number}": series.station_page}, of_series=True),
        Page(
            "raters-over-time",
            "Raters over time",
            "read",
            series.raters_page,
            {"raters-over-time/{number}": series.rater_page},
            of_series=True,
        ),
        Page("matches", "Same or different", "change", names.names_page, of_series=True),
    ],
    "Plan ahead": [
        Page("plan", "Design", "read", plan.design_page),
        Page("plan/stations", "Choose stations", "read", plan.stations_page),
        Page("plan/raters", "Place raters", "read", plan.raters_page),
        Page(
            plan.OF_SERIES,
            "Plan from all years",
            "read",
            plan.design_page,
            {f"{plan.OF_SERIES}/stations": plan.stations_page, f"{plan.OF_SERIES}/raters": plan.raters_page},
            of_series=True,
        ),
    ],
    "Set-up": [
        Page("check", "Marks", "change", check.check_form),
        Page("settings", "Settings", "change", settings.settings_form),
        Page("delete", "Delete", "change", removal.delete_page),
    ],
}
TABS = {page.address: page for pages in MENU.values() for page in pages}

router = Router(prefix="/exams/{exam_id}")
for page in TABS.values():
    for address, show in {page.address: page.show, **page.details}.items():
        router.get(f"/{address}".rstrip("/"), needs=page.needs)(show)
