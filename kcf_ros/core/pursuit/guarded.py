"""The loop that can doubt itself: locate, weigh the cues, decide, answer, and then learn."""

from __future__ import annotations

from ..box import Box, kept_in
from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.alignment import refine, resized
from ..filter.appearance import Memory, describe
from ..filter.learning import Learning
from ..filter.locator import Location, Locator
from ..frame import Frame, frame_size
from ..network import Network
from .adviser import Adviser
from .camera import Camera, Motion
from .cues import measure
from .history import History
from .judge import Candidate, Judge, Trail
from .light import RELIT, Light
from .momentum import Momentum
from .phases import Phase
from .score import ScoreModel
from .search import SAME_PLACE, Search

# Under this score, the camera's motion is measured; under the second, the frame is searched.
_SURE, _SEARCH_UNDER = 0.92, 0.83
# A frame is learned from this score on, weighed by this power of it.
_FIT_TO_LEARN, _CAUTION = 0.8, 10
# What comes back may be the occluder, so learning resumes only from this score.
_FIT_AGAIN = 0.88
# A fall in resemblance by this much is how an occluder or a jolt arrives.
_SUDDEN_FALL = 0.11
# One that comes slowly shows as this imbalance between the halves of the box.
_HALF_COVERED = 0.5
# After a frame of this score, a few whose peak keeps this share are answered by the filter alone.
_EASY, _STEADY_PEAK, _EASY_RUN = 0.97, 0.93, 2
# A place elsewhere takes over at these odds against the followed one, and gets a few frames to.
_LEAD, _PATIENCE = 1.3, 8
# The share of the colour model that each frame replaces after the largest change of light.
_RELEARN = 0.3
# A view that the network has had to point out counts as this many frames.
_TAUGHT = 12


class GuardedPursuit:
    def __init__(
        self,
        frame: Frame,
        box: Box,
        config: TrackerConfig,
        model: ScoreModel,
        network: Network | None,
    ) -> None:
        self._frame_size, self._config = frame_size(frame), config
        locator = Locator(frame, box, config)
        assert locator.colours
        self.location, self._colours = locator.locate(frame, box), locator.colours
        self._memory = Memory(describe(self.location.window, box))
        cues = measure(self.location, locator, self._memory).cues
        self._history = History(box, cues, self._frame_size)
        self._adviser = Adviser(network, frame, box) if network else None
        self._camera = Camera(frame)
        self._light = Light(self._camera.advance(frame), self._colours)
        self._judge = Judge(model, locator, self._memory, self._history, self._light, self._adviser)
        self._search = Search(self._judge, self._colours, self._adviser)
        # The place that is followed, seen or not, and one elsewhere that may be the target.
        self._followed = Trail(box, Phase.TRACKING, cues, age=3)
        self._challenger: Trail | None = None
        self._momentum = Momentum(self._frame_size)
        self._best: Candidate | None = None
        self._learned = self._easy_frames = self._skipped = 0
        self._is_calm = self._camera_leads = False
        if config.search:
            self._search.watch(frame, box)

    def answer(self, frame: Frame, config: TrackerConfig) -> Estimate:
        self._config, before = config, self._followed
        expected = self._momentum.expected(before.box)
        location = self._judge.locator.locate(frame, expected)
        if self._best and self._is_easy(location, self._best):
            self._easy_frames += 1
            self.location, self._followed = location, before._replace(box=location.box)
        else:
            self._skipped, self._easy_frames = self._easy_frames, 0
            self._best = best = self._contest(frame, self._follow(frame, location, expected))
            self.location = best.location
            self._followed = best.trail._replace(box=self._sized(best))
        now = self._followed
        if before.phase is now.phase is Phase.TRACKING and now.age >= before.age:
            self._momentum.note(before.box, now.box, self._camera_leads)
        else:
            self._momentum.stop()
        shown = self._adviser.corrected(now.box) if self._adviser else now.box
        return Estimate(shown, self._best.score, now.phase is Phase.TRACKING)

    def learn(self, frame: Frame, config: TrackerConfig) -> None:
        best = self._best
        assert best
        if not self._easy_frames:
            self._review(frame, best, config)
        if self._adviser:
            self._consult(frame, self._adviser, best)

    def _review(self, frame: Frame, best: Candidate, config: TrackerConfig) -> None:
        followed = self._followed
        view, frames = self._camera.advance(frame), 1 + self._skipped
        self._light.follow(view)
        fit = self._is_fit_to_learn(best)
        if fit:
            weight = frames * best.score ** (_CAUTION * (1 - self._light.upheaval))
            self._learn_from(best, Learning(config.update_rate, self._learned, weight))
            self._light.note_learned(view, frames)
            self._learned += frames
        self._is_calm = fit and self._learned > 10 and self._light.upheaval < 0.1
        visible = followed.phase is Phase.TRACKING
        if visible:
            self._history.note_seen(followed.box, frames)
        else:
            self._history.note_unseen(best.evidence.cues)
        if config.search and best.score < max(_SEARCH_UNDER, config.min_score):
            self._challenger = self._challenger or self._search.challenger(frame, best)
        elif config.search and visible:
            self._search.watch(frame, followed.box, frames)

    def assess(self, frame: Frame, box: Box) -> float:
        same = box.overlap(self._followed.box) > SAME_PLACE
        return self._judge.near(frame, self._followed if same else Trail(box, age=1), box).score

    def _is_easy(self, location: Location, last: Candidate) -> bool:
        return (
            self._is_calm
            and not self._momentum.is_zooming
            and self._easy_frames < _EASY_RUN
            and last.score >= max(_EASY, self._config.min_score)
            and location.peak >= _STEADY_PEAK * last.location.peak
            and not (self._camera_leads or self._challenger)
        )

    def _follow(self, frame: Frame, location: Location, expected: Box) -> Candidate:
        """Judge where the target was heading and, if in doubt, where the camera has put it."""
        trail, judge, min_score = self._followed, self._judge, self._config.min_score
        found = judge(frame, trail, location, min_score)
        if found.score >= _SURE and found.fall < _SUDDEN_FALL and not self._camera_leads:
            return found
        if self._light.follow(self._camera.view(frame)):
            found = judge.near(frame, trail, expected, min_score)
        motion = self._camera.motion(frame)
        self._history.note_motion(motion)
        if other := self._challenger:
            self._challenger = other._replace(box=self._carried(other.box, motion))
        # The motion is since the last judged frame, which is where the history has the target.
        carried = self._carried(self._history.last_in_frame if self._skipped else trail.box, motion)
        if motion.zoom == 1 and max(map(carried.overlap, (expected, found.trail.box))) > 0.6:
            self._camera_leads = carried.overlap(trail.box) <= 0.6
            return found
        moved = judge.near(frame, trail, carried, min_score)
        self._camera_leads = moved.score > found.score or found.may_be_another
        return moved if self._camera_leads else found

    def _carried(self, box: Box, motion: Motion) -> Box:
        zoom = motion.zoom if self._config.scale else 1
        centred = Box.around(*motion.apply(box).centre, box.width, box.height)
        return kept_in(resized(centred, zoom, zoom, self._frame_size), *self._frame_size)

    def _contest(self, frame: Frame, followed: Candidate) -> Candidate:
        challenger, self._challenger = self._challenger, None
        if challenger is None:
            return followed
        other = self._judge.near(frame, challenger, challenger.box, self._config.min_score)
        if other.trail.box.overlap(followed.trail.box) >= SAME_PLACE:
            return followed
        # The best of many places is luckier than the one that is followed, so it needs a lead.
        leads = other.score * (1 - followed.score) > _LEAD * followed.score * (1 - other.score)
        unconfirmed = followed.trail.phase is Phase.TRACKING is not other.trail.phase
        if unconfirmed or not leads:
            if leads or (other.trail.age < _PATIENCE and other.score > followed.score / 2):
                self._challenger = other.trail
            return followed
        if self._adviser:
            self._adviser.forget_correction()
        return other

    def _sized(self, best: Candidate) -> Box:
        box, last = best.trail.box, self._history.last_place
        if not self._config.scale:
            return box
        box = refine(box, best.evidence.comparison, best.score**2, self._frame_size)
        if best.trail.phase is Phase.TRACKING:
            return box
        # On background the size would wander off, so it is drawn back to the last one seen.
        across, down = (last.width / box.width) ** 0.1, (last.height / box.height) ** 0.1
        return resized(box, across, down, self._frame_size)

    def _is_fit_to_learn(self, best: Candidate) -> bool:
        if self._light.upheaval > RELIT and not self._history.unseen:
            return best.score >= _FIT_TO_LEARN
        least = _FIT_AGAIN if self._history.interrupted else _FIT_TO_LEARN
        covered = best.fall >= _SUDDEN_FALL or best.evidence.comparison.imbalance > _HALF_COVERED
        return best.score >= least and best.trail.age > 2 and not covered

    def _learn_from(self, best: Candidate, learning: Learning) -> None:
        window, box = best.location.window, self._followed.box
        relit = _RELEARN * self._light.upheaval**2 if learning.update_rate else 0
        self._judge.locator.learn(window, box, learning)
        self._memory.learn(describe(window, box), learning)
        self._colours.learn(best.evidence.colour_shares, learning, at_least=relit)
        self._history.note_usual(best.evidence.cues, learning.frames)

    def _consult(self, frame: Frame, adviser: Adviser, best: Candidate) -> None:
        followed = self._followed
        adviser.tick()
        if followed.phase is Phase.TRACKING:
            adviser.follow_light(frame, adviser.corrected(followed.box), self._light.upheaval)
        if not adviser.is_due(followed.opinion, best.score):
            return
        opinion = adviser.ask(frame, adviser.corrected(followed.box), followed.opinion)
        self._followed = followed._replace(opinion=opinion)
        believed = best.score >= _FIT_TO_LEARN
        if believed and not opinion.agrees:
            self._challenger = Trail.pointed_at(opinion) if opinion.is_sure else self._challenger
        elif believed and not opinion.outvotes(followed.box):
            adviser.learn(followed.box, opinion, best.evidence.comparison.likeness.item(2, 0))
        elif opinion.is_fair:
            box = kept_in(adviser.take_over(followed.box, opinion), *self._frame_size)
            self._followed = self._followed._replace(box=box)
            if opinion.is_sure:
                # The filter must keep up to be of use, but the judge's memory stays guarded.
                locator, rate = self._judge.locator, self._config.update_rate
                locator.learn(
                    locator.locate(frame, box).window, box, Learning(rate, frames=_TAUGHT)
                )
