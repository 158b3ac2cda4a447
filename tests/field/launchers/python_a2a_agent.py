"""The quick start of python-a2a, which is not the official SDK.  Usage: python_a2a_agent.py PORT"""

import sys

from python_a2a import A2AServer, Task, TaskState, TaskStatus, agent, run_server, skill


@agent(name="Greeter", description="Says hello.", version="1.0.0")
class Greeter(A2AServer):
    @skill(name="Greet", description="Says hello.", tags=["greeting"])
    def greet(self) -> str:
        return "hello"

    def handle_task(self, task: Task) -> Task:
        task.artifacts = [{"parts": [{"type": "text", "text": self.greet()}]}]
        task.status = TaskStatus(state=TaskState.COMPLETED)
        return task


port = int(sys.argv[1])
run_server(Greeter(url=f"http://127.0.0.1:{port}"), host="127.0.0.1", port=port)
