"""The rules of identity, under any order of frames, commands and time."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from kcf_ros.engine.inputs import Choose, Detection, Detections, Drop, Resume, Stop
from testbed.cast import PLACES, frame_with, who_is_seen
from testbed.replay import Replay

LOST_TIMEOUT = 1.0
groups = st.sampled_from(["abc", "ab", "bc", "ac", "a", "b", "c", ""])
frames_back = st.integers(0, 6)


class Identity(RuleBasedStateMachine):
    """What the operator asked for is kept here, apart from the engine. Their ids begin with `p`."""

    @initialize(
        places=st.integers(1, 3), first=st.sampled_from(["a", "b", "nobody"]), auto=st.booleans()
    )
    def begin(self, places, first, auto):
        self.replay = Replay(
            max_targets=places, auto_select=auto, lost_timeout=LOST_TIMEOUT, buffer_seconds=60
        )
        self.shown, self.before = [], {}
        self.chosen, self.last_choice, self.stopped = {}, None, False
        self.detected_at, self.stopped_on = -1.0, 0
        self.show("abc", 1, True)
        self.choose(0, first)

    def earlier(self, back):
        return self.shown[max(len(self.shown) - 1 - back, 0)]

    @rule(names=groups, count=st.sampled_from([1, 2, 4, 35]), idle=st.booleans())
    def show(self, names, count, idle):
        for _ in range(count):
            if idle:
                self.replay.catch_up()
            self.shown.append((self.replay.show(frame_with(names)), names))
            seen = who_is_seen(self.replay)
            for id, thing in seen.items():
                assert thing == self.before.get(id, thing), "a seen target moved to another object"
                assert thing == self.chosen.get(id, thing), "a chosen target became another"
                if id not in self.chosen:
                    assert self.replay.now - self.detected_at <= LOST_TIMEOUT, "it did not expire"
            assert not (self.stopped and seen)
            self.before = seen

    @rule(back=frames_back, name=st.sampled_from("abc"))
    def choose(self, back, name):
        stamp, names = self.earlier(back)
        if stamp <= self.stopped_on:
            self.replay.send(Choose(PLACES[name], stamp, "stale"), catch_up=False)
            assert "stale" not in [target.id for target in self.replay.engine.targets.everyone]
        elif name in names and self.replay.engine.state != "no_input":
            self.last_choice, self.stopped = f"p{len(self.chosen)}", False
            self.chosen[self.last_choice] = name
            self.replay.send(Choose(PLACES[name], stamp, self.last_choice), catch_up=False)

    @rule(back=frames_back, noticed=groups, error=st.sampled_from([0, 8]))
    def detect(self, back, noticed, error):
        stamp, names = self.earlier(back)
        found = [Detection(PLACES[n].moved(0, error), "toy", 0.9) for n in names if n in noticed]
        self.replay.send(Detections(found, stamp), catch_up=False)
        if found:
            self.detected_at = self.replay.now

    @rule(names=groups, noticed=groups, count=st.sampled_from([3, 35]))
    def show_and_detect(self, names, noticed, count):
        self.show(names, count, True)
        self.detect(1, noticed, 0)
        self.show(names, 1, True)

    @rule(name=st.sampled_from("abc"), off=st.integers(1_000_000, 30_000_000))
    def a_stamp_of_no_frame_is_refused(self, name, off):
        refused = self.replay.log.count("Target refused")
        self.replay.send(Choose(PLACES[name], self.shown[-1][0] - off, "stray"), catch_up=False)
        assert self.replay.log.count("Target refused") == refused + 1

    @rule()
    def the_camera_freezes(self):
        stamp, names = self.shown[-1]
        for _ in range(35):
            self.replay.show(frame_with(names), stamp)
            assert self.replay.reports[-1].seen is None
        assert self.replay.engine.state == "no_input"
        self.before = {}

    @precondition(lambda self: self.last_choice)
    @rule()
    def drop(self):
        self.replay.send(Drop(self.last_choice), catch_up=False)
        assert self.last_choice not in [target.id for target in self.replay.engine.targets.everyone]
        self.last_choice = None

    @rule(stop=st.booleans())
    def stop_or_resume(self, stop):
        self.replay.send(Stop() if stop else Resume(), catch_up=False)
        self.stopped, self.last_choice = stop, None if stop else self.last_choice
        self.stopped_on = self.shown[-1][0] if stop else self.stopped_on

    @invariant()
    def places_and_the_primary(self):
        engine = self.replay.engine
        assert len(engine.targets.placed) <= engine.settings.max_targets
        if not engine.settings.auto_select:
            assert self.replay.primary[0] in (None, *self.chosen)
        if self.stopped:
            assert engine.state in ("idle", "no_input")
        if self.last_choice and not engine.is_behind:
            assert self.replay.primary[0] == self.last_choice


TestIdentity = Identity.TestCase
TestIdentity.settings = settings(max_examples=40, stateful_step_count=25)
