"""Private: starts, stops, resumes and replays runs."""
