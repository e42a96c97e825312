name: gptodo-proof audit
description: >-
  Re-executes the proof of every gated task that a push or pull request closes. Check out with
  fetch-depth 0, and install what the evidence needs, before this step.
branding:
  icon: check-circle
  color: green

inputs:
  range:
    description: The commits to judge, as BASE..HEAD. By default, those of the event.
    default: ""
  root:
    description: The folder of the checkout.
    default: "."

runs:
  using: composite
  steps:
    # Kept off PATH, like the venv below, so that evidence runs with the job's own tools.
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install gptodo-proof
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/gptodo-proof"
        "$RUNNER_TEMP/gptodo-proof/bin/python" -I -m pip install --quiet \
          --disable-pip-version-check -c "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"

    - name: Audit
      shell: bash
      env:
        AUDIT_RANGE: ${{ inputs.range }}
        AUDIT_ROOT: ${{ inputs.root }}
        AUDIT_BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
      run: |
        cd -- "$AUDIT_ROOT"
        if [ -n "$AUDIT_RANGE" ]; then
          range=$AUDIT_RANGE
        elif [ -n "${GITHUB_BASE_REF:-}" ]; then
          range=origin/$GITHUB_BASE_REF..HEAD
        else
          range=${AUDIT_BEFORE:-0000000}..HEAD
          # After a force push, no branch leads to the old tip.
          if [[ $AUDIT_BEFORE =~ [1-9a-f] ]] && ! git cat-file -e "$AUDIT_BEFORE" 2>/dev/null; then
            git fetch --quiet origin "$AUDIT_BEFORE" || range=0000000..HEAD
          fi
        fi
        "$RUNNER_TEMP/gptodo-proof/bin/gptodo-proof" audit -- "$range"
