"""From an agent's description to the agent itself."""

from typing import Any

from spatialkit.agents.models.spec import ModelSpec
from spatialkit.agents.scripted import ScriptedAgent
from spatialkit.agents.spec import AgentSpec, CallableSpec, ScriptedSpec
from spatialkit.core.agent import Agent


def open_agent(spec: AgentSpec[Any]) -> Agent:
    """The model, callable or scripted agent itself. A method is put around it for each episode."""
    if isinstance(spec, ModelSpec):
        from spatialkit.agents.models.agent import ModelAgent

        return ModelAgent(spec)
    if isinstance(spec, CallableSpec):
        from spatialkit.agents.callables import CallableAgent

        return CallableAgent(spec)
    assert isinstance(spec, ScriptedSpec)
    return ScriptedAgent(spec.baseline)
