"""Words so common that two texts share them whatever they are about. They are folded."""

import re

# It holds every word that PostgreSQL leaves out of its index, so that both databases agree.
_ENGLISH = """
    a about above after again against all also am an and any anybody anyone anything are aren as at
    be because been before being below between both but by can cannot could couldn d did didn do
    does doesn doing don down during each else ever few for from further get gets got had has have
    having he her here hers herself him himself his how i if in into is isn it its itself just know
    ll m many me might more most much must my myself near need no nor not now of off on once only
    or other our ours ourselves out over own please re s same say says shall she should shouldn so
    some somebody someone something such t tell than that the their theirs them themselves then
    there these they this those through to too under until up ve very want was wasn we were what
    when where whether which while who whom whose why will with would wouldn you your yours
    yourself yourselves
"""
# Single characters are here only if they seldom begin or end a longer word.
_CHINESE = """
    为什么 什么时候 怎么样 怎么办 是不是 有没有 能不能 多长时间 告诉我 什么 怎么 怎样 如何 多少 多久
    哪里 哪儿 哪些 哪个 是否 可以 需要 应该 请问 一下 一个 我们 你们 他们 这个 那个 这些 那些 没有
    关于 以及 或者 如果 的 了 吗 呢 吧 啊 是 有 在 和 与 我 你 他 她 它 几 哪 谁 这 那 把 被
"""
STOP_WORDS = frozenset(_ENGLISH.split())
CHINESE_STOP_WORDS = re.compile("|".join(_CHINESE.split()))

_BY_LANGUAGE = {
    "English, beyond what a search leaves out": """according another either every find
        found give help however information let like made make may nothing one said since sorry
        still sure use used well within without yes yet""",
    "German": """aber als auch auf aus bei das dass dem den der des die diese ein eine einem einen
        einer fur haben hat ich ihr ihre ist kann keine konnen mit nach nicht noch oder sich sie
        sind uber und von werden wie wir wird zum zur es im ob um wann wer wo zu""",
    "French": """aux avec ces cette dans des elle est les mais nous par pas peut plus pour que qui
        sont sur une votre vous au ce de du en et il je la le ne ou quel quelle se un""",
    "Spanish and Portuguese": """com como con del dos esta este hay las los mais mas nao para pero
        por puede sin sobre son sus uma una al cual da el em lo os qual""",
    "Italian and Dutch": """che con dat del della di een gli het hoe met niet non op per sono te van
        voor wat zijn""",
    "Chinese": """一个 一些 不是 为了 也可 什么 他们 以及 但是 你们 信息 关于 其他 可以 可能 因为
        如果 就是 已经 我们 或者 所以 所有 找到 抱歉 根据 没有 相关 这个 这些 进行 通过
        那个 需要""",
    "Japanese": "あり いま から こと した して しま する せん てい です ない ます ませ りま",
    "Korean": "니다 습니 입니 있습 합니 에서 으로",
}

COMMON_WORDS = STOP_WORDS.union(*(words.split() for words in _BY_LANGUAGE.values()))

# These say something, but a text that shares only one of them with a question does so by chance.
_EVERYDAY = """
    best better big come day days done end explain far first go going good great happen happens high
    keep kind large last list little live long look lot mean means month months name new next number
    often old part people person place put right see show small start take takes thanks thing things
    think time times today two us usually way ways week weeks work works world write year years
    monday tuesday wednesday thursday friday saturday sunday
    csv doc document documents docx file files html md pdf pptx txt xls xlsx
    一般 东西 事情 今天 公司 地方 工作 情况 时候 时间 现在 问题
"""
EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
