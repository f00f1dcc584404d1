"""Chainlit at its leanest: no sign-in, no database, and a stream that a Stop closes."""

import chainlit
from openai import AsyncOpenAI

client = AsyncOpenAI(api_key="unused", max_retries=0)


@chainlit.on_message  # type: ignore[untyped-decorator]
async def answer(question: chainlit.Message) -> None:
    reply = chainlit.Message(content="")
    async with await client.chat.completions.create(
        model="scripted", messages=[{"role": "user", "content": question.content}], stream=True
    ) as stream:
        async for chunk in stream:
            if token := chunk.choices[0].delta.content:
                await reply.stream_token(token)
    await reply.update()
