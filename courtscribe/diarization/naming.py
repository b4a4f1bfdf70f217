"""Giving each voice a speaker: from the channel map, from a voice profile, or a number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from courtscribe.audio.channel_map import ChannelMap
from courtscribe.diarization.profiles import VoiceProfile
from courtscribe.diarization.statistics import Voice
from courtscribe.transcript.model import Role, Speaker
from courtscribe.transcript.speakers import format_numbered_speaker, get_speaker_key

# In units of `VoiceStatistics.measure_distance`. A listed speaker is known to be present, so a
# looser match suffices, as with another microphone or room, but is flagged.
_MAX_DISTANCE, _MAX_LISTED_DISTANCE = 0.5, 2.0
_MIN_MARGIN = 0.3
# The evidence that decides a role: log odds in all, plus log odds for each word.
_ROLE_LOG_ODDS, _ROLE_MARGIN = 3.0, 0.04


@dataclass(frozen=True)
class VoiceName:
    speaker: Speaker
    alternative: Speaker | None = None
    """Who else the voice may be."""


def infer_voice_roles(voices: Sequence[Voice], turn_taking_roles: Sequence[Role]) -> list[Role]:
    """Strong evidence from the words overrides turn-taking, except for a judge."""
    roles = []
    for voice, role in zip(voices, turn_taking_roles, strict=True):
        is_strong = abs(voice.witness_log_odds) > _ROLE_LOG_ODDS + _ROLE_MARGIN * voice.word_count
        if is_strong and role is not Role.JUDGE:
            role = Role.WITNESS if voice.witness_log_odds > 0 else Role.LAWYER
        roles.append(role)
    return roles


def name_voices(
    voices: Sequence[Voice],
    roles: Sequence[Role],
    channel_map: ChannelMap,
    profiles: Sequence[VoiceProfile],
    quoted_voices: Mapping[Speaker, int],
) -> list[VoiceName]:
    """`quoted_voices` has the index of the voice that said each listed speaker's first words."""
    names = {i: VoiceName(voice.speaker) for i, voice in enumerate(voices) if voice.speaker}
    numbered = list(map(Speaker, _number_voices(voices, channel_map), roles))
    for speaker, index in quoted_voices.items():
        earlier = names.get(index)
        names[index] = replace(earlier, alternative=speaker) if earlier else VoiceName(speaker)
    for track in channel_map.list_diarized_tracks():
        listed = [Speaker(a.speaker, a.role) for a in channel_map.list_shared_assignments(track)]
        indices = [index for index, voice in enumerate(voices) if voice.track == track]
        # Speakers who are listed only on other tracks are not candidates here.
        excluded = {get_speaker_key(a.speaker) for a in channel_map.assignments if a.track}
        candidates = {get_speaker_key(p.speaker.label): p.speaker for p in profiles}
        candidates = {key: each for key, each in candidates.items() if key not in excluded}
        candidates |= {get_speaker_key(speaker.label): speaker for speaker in listed}
        distances = {
            index: _measure_speaker_distances(voices[index], profiles, candidates)
            for index in indices
            if index not in names
        }
        _match_profiles(distances, listed, numbered, names)
        _match_roles({index: roles[index] for index in indices}, listed, names)
        for index, row in distances.items():
            nearest = min(row, key=row.__getitem__, default=None)
            is_near = nearest and row[nearest] < _MAX_LISTED_DISTANCE
            names.setdefault(index, VoiceName(numbered[index], nearest if is_near else None))
    return [names.get(index) or VoiceName(each) for index, each in enumerate(numbered)]


def _measure_speaker_distances(
    voice: Voice, profiles: Sequence[VoiceProfile], candidates: Mapping[str, Speaker]
) -> dict[Speaker, float]:
    distances: dict[Speaker, float] = {}
    for profile in profiles:
        if speaker := candidates.get(get_speaker_key(profile.speaker.label)):
            distance = voice.statistics.measure_distance(profile.statistics)
            distances[speaker] = min(distance, distances.get(speaker, distance))
    return distances


def _match_profiles(
    distances: Mapping[int, Mapping[Speaker, float]],
    listed: Sequence[Speaker],
    numbered: Sequence[Speaker],
    names: dict[int, VoiceName],
) -> None:
    """Closest pairs first. Only a close match may give one speaker a second voice."""
    pairs = [(d, index, speaker) for index, row in distances.items() for speaker, d in row.items()]
    for distance, index, speaker in sorted(pairs, key=lambda pair: pair[0]):
        is_unused = speaker in listed and all(name.speaker != speaker for name in names.values())
        if index not in names and distance < (_MAX_LISTED_DISTANCE if is_unused else _MAX_DISTANCE):
            others = {other: d for other, d in distances[index].items() if other != speaker}
            nearest = min(others, key=others.__getitem__, default=None)
            is_close = nearest is not None and others[nearest] < distance + _MIN_MARGIN
            stranger = numbered[index] if distance >= _MAX_DISTANCE else None
            names[index] = VoiceName(speaker, nearest if is_close else stranger)


def _match_roles(
    roles: Mapping[int, Role], listed: Sequence[Speaker], names: dict[int, VoiceName]
) -> None:
    """Name the only unnamed voice of a role after the only unused listed speaker of that role."""
    unused = set(listed) - {name.speaker for name in names.values()}
    for role in Role:
        speakers = [speaker for speaker in unused if speaker.role is role]
        indices = [index for index in roles if roles[index] is role and index not in names]
        if len(speakers) == len(indices) == 1:
            names[indices[0]] = VoiceName(speakers[0])


def _number_voices(voices: Sequence[Voice], channel_map: ChannelMap) -> list[str]:
    """A track's first voice has the track's number, and further voices have higher numbers."""
    used = {get_speaker_key(assignment.speaker) for assignment in channel_map.assignments}
    spare_labels = map(format_numbered_speaker, count(channel_map.track_count + 1))
    labels = []
    for voice in voices:
        label = voice.speaker.label if voice.speaker else format_numbered_speaker(voice.track)
        while label in used and not voice.speaker:
            label = next(spare_labels)
        used.add(label)
        labels.append(label)
    return labels
