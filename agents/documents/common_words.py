"""Words so common that two texts share them whatever they are about. They are folded."""

_BY_LANGUAGE = {
    "English": """about above according after again against all also and another any anything are
        because been before being below between both but can cannot could couldn did didn does doesn
        doing don done down during each either else every few find for found from further get give
        had has have having help her here him his how however information into isn its just know let
        like made make many may might more most much must need nor not nothing now off once one only
        other our out over own please said same say says she should since some something sorry still
        such sure than that the their them then there these they this those through too under until
        use used very want was well were what when where whether which while who whom why will with
        within without would yes yet you your""",
    "German": """aber als auch auf aus bei das dass dem den der des die diese ein eine einem einen
        einer fur haben hat ich ihr ihre ist kann keine konnen mit nach nicht noch oder sich sie
        sind uber und von werden wie wir wird zum zur""",
    "French": """aux avec ces cette dans des elle est les mais nous par pas peut plus pour que qui
        sont sur une votre vous""",
    "Spanish and Portuguese": """com como con del dos esta este hay las los mais mas nao para pero
        por puede sin sobre son sus uma una""",
    "Italian and Dutch": "che con dat del della een gli het met niet non per sono van voor zijn",
    "Chinese": """一个 一些 不是 为了 也可 什么 他们 以及 但是 你们 信息 关于 其他 可以 可能 因为
        如果 就是 已经 我们 或者 所以 所有 找到 抱歉 根据 没有 相关 这个 这些 进行 通过 那个 需要""",
    "Japanese": "あり いま から こと した して しま する せん てい です ない ます ませ りま",
    "Korean": "니다 습니 입니 있습 합니 에서 으로",
}

COMMON_WORDS = frozenset(word for words in _BY_LANGUAGE.values() for word in words.split())
