# A GitHub Actions workflow that gates changes to a judge. Copy it to .github/workflows/, and set the four paths.
name: Judge gate

on:
  pull_request:
    paths: ["judge/**"]

permissions:
  contents: read

env:
  WORKBENCH: git+https://example.org/your-copy/judge-workbench.git  # where you install the workbench from
  JUDGE: judge/judge.toml
  DATA: judge/answers.csv
  FINDINGS: judge/findings.csv  # from `workbench export SESSION --what findings -o judge/findings.csv`

jobs:
  retest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$WORKBENCH"
      - name: Retest the known findings
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >-
          workbench retest --judge "$JUDGE" --data "$DATA" --findings "$FINDINGS" --yes
          --junit retest.xml --markdown retest.md
      - name: Show the summary
        if: always() && hashFiles('retest.md') != ''
        run: cat retest.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: judge-gate
          path: retest.xml
