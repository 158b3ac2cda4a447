"""FastA2A with its defaults, and so with no skills.  Usage: fasta2a_agent.py PORT"""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fasta2a import FastA2A, Worker
from fasta2a.broker import InMemoryBroker
from fasta2a.schema import Artifact, Message, TaskIdParams, TaskSendParams
from fasta2a.storage import InMemoryStorage


class Echo(Worker[None]):
    async def run_task(self, params: TaskSendParams) -> None:
        artifact = Artifact(artifact_id="echo", parts=params["message"]["parts"])
        await self.storage.update_task(params["id"], state="completed", new_artifacts=[artifact])

    async def cancel_task(self, params: TaskIdParams) -> None: ...

    def build_message_history(self, history: list[Message]) -> list[Message]:
        return history

    def build_artifacts(self, result: object) -> list[Artifact]:
        return []


@asynccontextmanager
async def lifespan(app: FastA2A) -> AsyncIterator[None]:
    async with app.task_manager, Echo(storage=storage, broker=broker).run():
        yield


port, storage, broker = int(sys.argv[1]), InMemoryStorage(), InMemoryBroker()
uvicorn.run(FastA2A(storage=storage, broker=broker, url=f"http://127.0.0.1:{port}", lifespan=lifespan), port=port)
