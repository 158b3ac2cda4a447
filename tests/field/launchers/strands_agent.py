"""A Strands agent on that framework's A2A server.  Usage: strands_agent.py PORT"""

import sys
from collections.abc import AsyncIterator

from strands import Agent, tool
from strands.models import Model
from strands.multiagent.a2a import A2AServer
from strands.types.streaming import StreamEvent


class Greeter(Model):
    def update_config(self, **config: object) -> None: ...

    def get_config(self) -> dict[str, object]:
        return {}

    def structured_output(self, *args: object, **kwargs: object) -> None:
        raise NotImplementedError

    async def stream(self, *args: object, **kwargs: object) -> AsyncIterator[StreamEvent]:
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": "hello"}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


@tool
def echo(text: str) -> str:
    """Repeats the text."""
    return text


def greeter(context: str) -> Agent:
    return Agent(name="Greeter", description="Says hello.", model=Greeter(), tools=[echo], callback_handler=None)


A2AServer(agent_factory=greeter, port=int(sys.argv[1])).serve()
