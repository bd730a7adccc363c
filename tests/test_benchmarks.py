"""The benchmark keeps up with the public names."""

from benchmarks import growth


def test_every_public_name_and_command_has_a_case(monkeypatch):
    assert growth.uncovered() == []
    monkeypatch.setattr(growth, "CASES", [case for case in growth.CASES if "sk.load" not in case.names])
    assert growth.uncovered() == ["sk.load"]
