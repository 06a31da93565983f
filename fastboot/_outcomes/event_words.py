"""What the words in an event column, and its name, say of how follow-up ended."""

import re

from fastboot._outcomes.labels import NEGATIVE_WORDS, POSITIVE_WORDS

_ANSWERS = NEGATIVE_WORDS | POSITIVE_WORDS | frozenset({"f", "t", "y"})
_CENSORED = NEGATIVE_WORDS | frozenset({
    "active", "alive", "censor", "censored", "current", "disease free", "diseasefree", "event free", "f", "free",
    "living", "lost to follow up", "ned", "no event", "no recurrence", "no relapse", "none", "ongoing", "open",
    "right censored", "running", "survived", "survivor", "working",
})  # fmt: skip
_ENDPOINTS = frozenset({
    "churn", "churned", "dead", "death", "deceased", "default", "defaulted", "died", "event", "expired", "fail",
    "failed", "failure", "lapse", "lapsed", "progressed", "progression", "recurred", "recurrence", "relapse",
    "relapsed", "uncensored",
})  # fmt: skip
_EVENTS = POSITIVE_WORDS | _ENDPOINTS | frozenset({"1", "t", "y"})
_ENDPOINT = f"(?:{'|'.join(sorted(_ENDPOINTS))})"
_NO_ENDPOINT = re.compile(
    rf"\b(?:(?:no|not|without|free of) (?:\w+ )?(?:{_ENDPOINT}|disease)|(?:{_ENDPOINT}|disease) free)\b"
)
_LEFT = re.compile(
    r"\b(?:alive|living|censor(?:ed|ing)?|ongoing|administrative(?:ly)?|complet(?:ed?|er|ion)|eos|cut ?off"
    r"|lt?fu|ltf|lost$|los[st] (?:to |of )?(?:follow\w*|fu|contact|track)|no contact|untrace\w+|unreachable"
    r"|withdr[ae]w\w*|drop(?:ped)? ?outs?|refus(?:ed|al)|discontinued"
    r"|moved|relocat\w+|(?:e|out)?migrat(?:ed|ion)|transfer(?:red)? out"
    r"|(?:end of|left|still in|off|on) (?:the )?(?:study|trial|follow ?up|observation)"
    r"|(?:study|trial|follow ?up) (?:end|ended|closed|closure|terminated))\b"
)
# "Not alive" and "died after withdrawal" are no censoring. An adverse event is only a reason to withdraw.
_CONTRARY = re.compile(rf"\b(?:not(?! known)|non|no longer|(?<!adverse ){_ENDPOINT})\b")
_NAMES_CENSORING = re.compile(
    r"(?<!not )(?<!non )\b(?:(?:is)?cens(?:or(?:ed|ing|ship)?|ure)?|\w*cnsr|zensiert|alive|survived|event ?free)\b"
)


def label_key(label: str) -> str:
    """Registries write "0:LIVING"."""
    return " ".join(label.casefold().replace("_", " ").replace("-", " ").rpartition(":")[2].split())


def is_answer(label: str) -> bool:
    """Whether it is a number, or the like of yes and no, which mean nothing without the column's name."""
    return label_key(label) in _ANSWERS or label.isdigit()


def is_event(label: str) -> bool:
    return label_key(label) in _EVENTS


def is_surely_censored(label: str) -> bool:
    return label_key(label) in _CENSORED


def is_usually_censored(label: str) -> bool:
    """Also the ways to leave a study, any of which may be the very event of a study of leaving."""
    phrase = " ".join(re.findall(r"\w+", label.casefold().replace("_", " ")))
    rest = _NO_ENDPOINT.sub("", phrase)
    return is_surely_censored(label) or (
        (rest != phrase or bool(_LEFT.search(phrase))) and not _CONTRARY.search(rest)
    )


def names_censoring(name: str) -> bool:
    """Whether a column of this name may be 1 for a censored row, as CDISC's CNSR is."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return bool(_NAMES_CENSORING.search(" ".join(words).casefold()))
