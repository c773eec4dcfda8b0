"""YouTube's transcripts."""

from loadstone._sources.youtube.languages import pick_track
from loadstone._sources.youtube.names import Target, is_video_id, is_youtube_url, target_of
from loadstone._sources.youtube.source import YouTubeSource
from loadstone._sources.youtube.video import Caption, Details, Video
from loadstone._sources.youtube.windows import timestamp

__all__ = [
    "Caption",
    "Details",
    "Target",
    "Video",
    "YouTubeSource",
    "is_video_id",
    "is_youtube_url",
    "pick_track",
    "target_of",
    "timestamp",
]
