"""Agno's AgentOS with its A2A interface.  Usage: agno_agent.py PORT"""

import sys
from collections.abc import AsyncIterator, Iterator

import uvicorn
from agno.agent import Agent
from agno.models.base import Model
from agno.models.response import ModelResponse
from agno.os import AgentOS


class Greeter(Model):
    def invoke(self, *args: object, **kwargs: object) -> ModelResponse:
        return ModelResponse(role="assistant", content="hello")

    async def ainvoke(self, *args: object, **kwargs: object) -> ModelResponse:
        return self.invoke()

    def invoke_stream(self, *args: object, **kwargs: object) -> Iterator[ModelResponse]:
        yield self.invoke()

    async def ainvoke_stream(self, *args: object, **kwargs: object) -> AsyncIterator[ModelResponse]:
        yield self.invoke()

    def _parse_provider_response(self, response: ModelResponse, **kwargs: object) -> ModelResponse:
        return response

    def _parse_provider_response_delta(self, response: ModelResponse) -> ModelResponse:
        return response


agent = Agent(id="greeter", name="Greeter", description="Says hello.", model=Greeter(id="greeter"), telemetry=False)
uvicorn.run(AgentOS(agents=[agent], a2a_interface=True, telemetry=False).get_app(), port=int(sys.argv[1]))
