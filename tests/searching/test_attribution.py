"""Which passages an answer drew on. The cases are model-labelled."""

import pytest

from agents.searching.attribution import Attribution, Offered

FILLER = "Unrelated remarks about gardening fill this page. " * 100
PASSAGES = [
    Offered("leave.txt", "Employees get 25 days of paid leave a year. Book it with your manager."),
    Offered("leave.txt", "Parental leave lasts sixteen weeks, and may be split in two."),
    Offered("old-leave.txt", "Employees used to get paid leave after a year of probation."),
    Offered("menu.pdf", "The canteen serves soup on Monday and fish on Friday. Lunch costs 4.50."),
    Offered("wifi.md", "The guest network's password is sunflower.", asked="guest network"),
    Offered("年假.txt", "员工每年有十五天带薪年假，需要提前两周向主管申请。"),
    Offered(
        "https://a.test/tea",
        f"https://a.test/tea {FILLER}Green tea is steeped at 80 degrees.{FILLER}",
    ),
    Offered("reise.txt", "Die Reisekosten werden mit dem Gehalt erstattet, wenn sie belegt sind."),
]


@pytest.mark.parametrize(
    ("question", "answer", "used"),
    [
        ("What is the capital of Peru?", "The capital of Peru is Lima.", []),
        ("How much leave do I get?", "You get 25 days.", [0]),
        ("How many days of leave?", "Good news: it comes to 25 days, so plan a nice trip!", [0]),
        ("How many days of leave?", "25", [0]),
        ("How much leave?", "Employees have paid leave each year, booked with a manager.", [0]),
        ("And for parents?", "Parental leave is sixteen weeks.", [1]),
        ("Leave and lunch?", "You get 25 days of paid leave, and lunch costs 4.50.", [0, 3]),
        ("What is the wifi password?", "It is **sunflower**.", [4]),
        ("年假有几天？", "您每年有十五天带薪年假。", [5]),
        ("秘鲁的首都是哪里？", "抱歉，文件里没有相关信息。秘鲁的首都是利马。", []),
        ("How hot for green tea?", "Steep it at 80 degrees.", [6]),
        ("Wann kommt das Geld?", "Es wird mit dem Gehalt erstattet.", [7]),
        ("Wo liegt Lima?", "Sie werden die Stadt mit dem Bus erreichen.", []),
        # It is short, and takes one word, or a number in another form, or only agrees.
        ("How long for parents?", "16.", [1]),
        ("How much leave?", "You are entitled to twenty-five days.", [0]),
        ("When is soup?", "On Mondays. Enjoy your meal!", [3]),
        ("Is soup served on Monday?", "Yes, it is.", [3]),
        ("Is Lima in Peru?", "Yes, it is.", []),
        ("年假有几天？", "年假是十五天。", [5]),
        # It says that it found nothing.
        ("A pension?", "I found nothing about a pension in [leave.txt].", []),
        ("A gym?", "I couldn't find a gym. The documents only cover paid and parental leave.", []),
        ("A gym?", "The files do not mention one. You could ask your manager to book it.", []),
        ("有年终奖吗？", "没有找到相关信息，建议提前咨询主管。", []),
        ("A gym?", "There is no mention of a gym, but the canteen serves soup on Monday.", [3]),
        # It repeats only the question, or what was searched for.
        ("Does the canteen serve soup?", "I could not find whether the canteen serves soup.", []),
        ("How do I get online?", "I searched for the guest network, without luck.", []),
        ("Who won?", "I looked in menu.pdf and leave.txt, which do not say.", []),
        # It shares a word or a number by chance.
        ("A poem?", "On Friday the moon rose over quiet hills.\n25. Nobody saw it.", []),
        ("What is 2 + 2?", "That makes 4, and 50 is far more.", []),
        # It cites, perhaps in another language.
        ("Combien de congés ?", "Cinq semaines [leave.txt].", [0]),
        ("How long?", "Sixteen weeks [leave.txt].", [1]),
        ("Leave?", "Fifteen [From 年假.txt], unlike before [old-leave.txt; nowhere.txt]", [2, 5]),
        ("午饭吃什么？", "根据menu.pdf，是soup。", [3]),
        ("Tea?", "See [this guide](https://a.test/tea).", [6]),
        ("Cups?", "See https://a.test/tea/cups and https://a.test/teapots.", []),
    ],
)
def test_an_answer_is_credited_to_what_it_used(question, answer, used):
    assert sorted(Attribution(question, PASSAGES).drawn_on_by(answer)) == used


def test_what_a_delegate_reworded_counts_only_if_it_is_passed_on():
    attribution = Attribution("Holidays?", PASSAGES)

    attribution.read_report("Staff have fifteen vacation days [年假.txt].\nLunch costs 4.50.")

    assert attribution.drawn_on_by("You have fifteen vacation days.") == {5}
