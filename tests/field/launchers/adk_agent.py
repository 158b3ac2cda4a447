"""Google's ADK, whose card need not name the port that it listens on.  Usage: adk_agent.py PORT CARD_PORT"""

import sys
from collections.abc import AsyncIterator

import uvicorn
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.genai.types import Content, Part


class Greeter(BaseLlm):
    async def generate_content_async(self, llm_request: LlmRequest, stream: bool = False) -> AsyncIterator[LlmResponse]:
        yield LlmResponse(content=Content(role="model", parts=[Part(text="hello")]))


agent = Agent(name="greeter", description="Says hello.", model=Greeter(model="greeter"))
uvicorn.run(to_a2a(agent, host="127.0.0.1", port=int(sys.argv[2])), port=int(sys.argv[1]))
