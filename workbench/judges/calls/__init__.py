"""What every judge that is called side by side needs: workers, retries, caps, stopping and secrecy.

A back end subclasses `judge.CalledJudge` and writes `attempt`, which makes one call.
"""
