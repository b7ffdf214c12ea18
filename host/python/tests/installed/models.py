"""Each framework's agent, on a model that sends the scripts that it is given and then repeats the last reply."""

import json

from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


class Conversation:
    """`turns` are arguments of `run_plan`, or functions from the last reply to those."""

    def __init__(self, *turns):
        self.turns, self.replies, self.tools = turns, [], {}

    def next(self, replies):
        self.replies = [json.loads(reply) for reply in replies]
        if len(replies) == len(self.turns):
            return None
        turn = self.turns[len(replies)]
        turn = turn(self.replies[-1]) if callable(turn) else turn
        return turn if isinstance(turn, dict) else {"plan": turn}

    def conclusion(self):
        return json.dumps(self.replies[-1]["outputs"])


def for_langchain(conversation):
    class Model(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            conversation.tools = {tool.name: tool.description for tool in tools}
            return self

        def _generate(self, messages, *_, **__):
            arguments = conversation.next([one.content for one in messages if isinstance(one, ToolMessage)])
            if arguments is None:
                message = AIMessage(conversation.conclusion())
            else:
                message = AIMessage("", tool_calls=[{"name": "run_plan", "args": arguments, "id": str(len(messages))}])
            return ChatResult(generations=[ChatGeneration(message=message)])

    return Model()


def for_pydantic_ai(conversation):
    def respond(messages, info):
        conversation.tools = {tool.name: tool.description for tool in info.function_tools}
        parts = [part for message in messages for part in message.parts]
        arguments = conversation.next([part.content for part in parts if isinstance(part, ToolReturnPart)])
        part = TextPart(conversation.conclusion()) if arguments is None else ToolCallPart("run_plan", arguments)
        return ModelResponse([part])

    return FunctionModel(respond)


def for_openai_agents(conversation):
    def respond(call):
        conversation.tools = {tool.name: tool.description for tool in call.tools}
        replies = [item["output"] for item in call.input if item.get("type") == "function_call_output"]
        arguments = conversation.next(replies)
        if arguments is None:
            return [assistant_message(conversation.conclusion())]
        return [function_call("run_plan", arguments, call_id=str(len(replies)))]

    return ScriptedModel([ModelStep.respond(respond) for _ in range(len(conversation.turns) + 1)])


MODELS = {"langchain": for_langchain, "pydantic_ai": for_pydantic_ai, "openai_agents": for_openai_agents}
