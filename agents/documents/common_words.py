"""Words so common that two texts share them whatever they are about. They are folded."""

from agents.documents.keywords import STOP_WORDS

_BY_LANGUAGE = {
    "English, beyond what a search leaves out": """according another either every find
        found give help however information let like made make may nothing one said since sorry
        still sure use used well within without yes yet""",
    "German": """aber als auch auf aus bei das dass dem den der des die diese ein eine einem einen
        einer fur haben hat ich ihr ihre ist kann keine konnen mit nach nicht noch oder sich sie
        sind uber und von werden wie wir wird zum zur""",
    "French": """aux avec ces cette dans des elle est les mais nous par pas peut plus pour que qui
        sont sur une votre vous""",
    "Spanish and Portuguese": """com como con del dos esta este hay las los mais mas nao para pero
        por puede sin sobre son sus uma una""",
    "Italian and Dutch": "che con dat del della een gli het met niet non per sono van voor zijn",
    "Chinese": """一个 一些 不是 为了 也可 什么 他们 以及 但是 你们 信息 关于 其他 可以 可能 因为
        如果 就是 已经 我们 或者 所以 所有 找到 抱歉 根据 没有 相关 这个 这些 进行 通过
        那个 需要""",
    "Japanese": "あり いま から こと した して しま する せん てい です ない ます ませ りま",
    "Korean": "니다 습니 입니 있습 합니 에서 으로",
}

COMMON_WORDS = STOP_WORDS.union(*(words.split() for words in _BY_LANGUAGE.values()))
