"""From an agent's description to the agent itself."""

from typing import Any

from spatialkit.agents.scripted import ScriptedAgent
from spatialkit.agents.spec import AgentSpec, CallableSpec, ModelSpec, ScriptedSpec
from spatialkit.core.agent import Agent


def open_agent(spec: AgentSpec[Any], processes: int = 1) -> Agent:
    """An agent for one of `processes` processes, which share the concurrency limit equally."""
    limit = max(1, spec.options.concurrency // processes)
    if isinstance(spec, ModelSpec):
        from spatialkit.agents.models.agent import ModelAgent

        return ModelAgent(spec, limit)
    if isinstance(spec, CallableSpec):
        from spatialkit.agents.callables import CallableAgent

        return CallableAgent(spec, limit)
    assert isinstance(spec, ScriptedSpec)
    return ScriptedAgent(spec.baseline)
