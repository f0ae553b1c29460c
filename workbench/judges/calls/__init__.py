"""What every judge that is called side by side needs: workers, retries, caps, stopping and secrecy.

A back end subclasses `judge.ConcurrentJudge` and writes `ask`, which gets one verdict.
"""
