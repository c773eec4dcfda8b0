"""Transcripts of YouTube videos and playlists."""
