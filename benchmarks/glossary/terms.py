"""A glossary of 500 terms: 100 that are written out, and 400 near neighbours from two lists."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

_SUBJECTS = {
    "order": "a confirmed purchase",
    "invoice": "a bill sent to a customer",
    "subscription": "a recurring contract",
    "ticket": "a request for support",
    "shipment": "a parcel that left a warehouse",
    "lead": "a prospect known to sales",
    "opportunity": "a possible deal",
    "payment": "money received from a customer",
    "refund": "money paid back",
    "campaign": "a marketing activity",
    "supplier": "a firm that we buy from",
    "employee": "a member of staff",
    "candidate": "a job applicant",
    "product": "an item in the catalogue",
    "store": "a physical shop",
    "account": "a customer organisation",
    "expense": "a cost claimed by staff",
    "incident": "a fault in a live service",
    "contract": "a signed agreement",
    "session": "a visit to the site or app",
}
_KINDS = {
    "new": "first recorded in the current month",
    "stale": "not updated for 60 days",
    "duplicate": "with the same key as an earlier one",
    "flagged": "marked for review by compliance",
    "priority": "ranked in the top tenth by value",
    "domestic": "located in the home country",
    "foreign": "located outside the home country",
    "archived": "moved to cold storage and left out of reports",
    "pending": "still waiting for approval",
    "approved": "signed off by the responsible manager",
    "cancelled": "withdrawn before it took effect",
    "migrated": "imported from the old system",
    "unassigned": "with no owner",
    "seasonal": "that exists only in part of the year",
    "high-risk": "with a risk score above 80",
    "manual": "entered by hand and not by an integration",
    "reopened": "made active again after being closed",
    "audited": "checked by the external auditors",
    "pilot": "that is part of a limited experiment",
    "restricted": "visible only to its own team",
}


class Asked(NamedTuple):
    """A term, and a paraphrased question on it in each language."""

    term: str
    means: str
    english: str
    chinese: str


def asked() -> list[Asked]:
    lines = Path(__file__).with_name("asked.txt").read_text("utf-8").splitlines()
    return [Asked(*line.split(" | ")) for line in lines if not line.startswith("#")]


def glossary() -> dict[str, str]:
    neighbours = {
        f"{kind} {subject}": f"{what} {how}"
        for (subject, what), (kind, how) in product(_SUBJECTS.items(), _KINDS.items())
    }
    return dict(sorted({**neighbours, **{each.term: each.means for each in asked()}}.items()))
