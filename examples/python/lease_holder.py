"""A bridge program with no library: members beat to each other, and an item belongs to whoever has its lease.

It has no leader, leave or incarnations. docs/bridge.md specifies the lines.
"""

import json
import sys
from typing import Any, Optional

Json = dict[str, Any]

BEAT_US = 500_000
SILENT_ROUNDS = 10
MAX_DRIFT = 0.05


class Node:
    def __init__(self, start: Json) -> None:
        work = start["work"]
        eligible = work["role"] is None or work["role"] in start["roles"]
        self.items = range(work["singletons"] + work["shards"] if eligible else 0)
        self.name: str = start["node"]
        self.lease_us: int = start["settings"]["lease"]
        self.contacts = set(start["seeds"])
        self.silent_rounds: dict[str, int] = {}  # by member
        self.held_until: dict[int, int] = {}  # by item
        self.asked_at: dict[int, int] = {}  # by request
        self.requests = 0
        self.next_round: int = start["now_us"]
        self.effects: list[Json] = []
        if start["founding"] == "alone":
            self.admit(self.name)

    def emit(self, effect: str, **fields: Any) -> None:
        self.effects.append({"type": effect, **fields})

    def step(self, request: Json) -> Json:
        now, kind = request["now_us"], request["type"]
        for item in [item for item, until in self.held_until.items() if until <= now]:
            del self.held_until[item]
            self.emit("revoke", item=item)
        if kind == "tick" and now >= self.next_round:
            self.round(now)
        elif kind == "message":
            self.admit(self.name)
            self.admit(request["from"])
            self.contacts.update(request["body"])
        elif kind == "lease" and request["outcome"] == "granted":
            self.take(request, now)
        elif kind in ("leave", "down", "recover"):
            self.emit("refused", reason="unsupported")
        effects, self.effects = self.effects, []
        return {"effects": effects, "next_tick_us": min([self.next_round, *self.held_until.values()])}

    def admit(self, member: str) -> None:
        if member not in self.silent_rounds:
            self.emit("member", member=member, status="up")
            self.contacts.add(member)
        self.silent_rounds[member] = 0

    def round(self, now: int) -> None:
        self.next_round = now + BEAT_US
        for member in [member for member in self.silent_rounds if member != self.name]:
            self.silent_rounds[member] += 1
            if self.silent_rounds[member] > SILENT_ROUNDS:
                del self.silent_rounds[member]
                self.emit("member", member=member, status="down")
                self.emit("member", member=member, status="removed")
        # Sorted, because the order of a set of strings differs from one Python process to the next.
        for contact in sorted(self.contacts - {self.name}):
            self.emit("send", to=contact, kind="heartbeat", body=list(self.silent_rounds))
        self.asked_at = {request: at for request, at in self.asked_at.items() if now - at < self.lease_us}
        for item in self.items if self.name in self.silent_rounds else ():
            self.requests += 1
            self.asked_at[self.requests] = now
            self.emit("acquire-lease", request=self.requests, item=item, for_us=self.lease_us)

    def take(self, grant: Json, now: int) -> None:
        """The lease counts from the asking, and is cut short by what the clock may lose."""
        asked_at: Optional[int] = self.asked_at.pop(grant["request"], None)
        until = 0 if asked_at is None else asked_at + int(self.lease_us * (1 - 2 * MAX_DRIFT))
        if until <= now:
            return
        item = grant["item"]
        if item not in self.held_until:
            self.emit("acquire", item=item, fence=str(grant["transitions"]))
        self.held_until[item] = max(until, self.held_until.get(item, 0))


def answer(request: Json, nodes: dict[str, Node]) -> Json:
    kind = request["type"]
    if kind == "hello":
        lease = {"name": "lease", "type": "duration", "default": "4s", "about": "How long a lease lasts."}
        return {"version": 1, "name": "lease-holder", "settings": [lease]}
    if kind == "configure":
        if request["settings"]["lease"] <= 2 * BEAT_US:
            return {"invalid": {"setting": "lease", "reason": "it must be longer than two beats"}}
        return {"capabilities": {"work": True, "fences": True, "lease_store": True, "max_drift": MAX_DRIFT}}
    if kind == "reset":
        nodes.clear()
        return {}
    if kind == "start":
        nodes[request["node"]] = Node(request)
    return nodes[request["node"]].step(request)


def main() -> None:
    nodes: dict[str, Node] = {}
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"id": request["id"], **answer(request, nodes)}), flush=True)


if __name__ == "__main__":
    main()
