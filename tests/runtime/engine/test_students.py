"""The engine on a real Firefox student, of whatever direction is at hand."""

from nmt_export.install.known_answers import check_known_answers
from nmt_runtime.models.routes import find_route


def test_it_passes_the_check_that_ends_an_install(student):
    check_known_answers(student)


def test_installed_students_serve_both_ways(portuguese):
    assert find_route("pt", "en").describe() == "Portuguese to English with firefox-pt-en"
    assert find_route("en", "pt").describe() == "English to Portuguese with firefox-en-pt"
