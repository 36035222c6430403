name: Tools
description: Installs every program that a test needs

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 24
        cache: npm
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap direnv git-crypt iproute2 lsof procps psmisc python3-venv ripgrep socat \
          strace tmux wget zsh zstd
        # Ubuntu keeps bubblewrap from making the user namespaces that hosts' sandboxes need.
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        npm install --ignore-scripts --prefix "$RUNNER_TEMP/mise" @jdxcode/mise-linux-x64@2026.9.15
        echo "$RUNNER_TEMP/mise/node_modules/@jdxcode/mise-linux-x64/bin" >>"$GITHUB_PATH"
    - if: runner.os == 'macOS'
      shell: bash
      run: brew install direnv git-crypt mise wget
    - shell: bash
      run: |
        lab=/var/tmp/cdsh-lab
        echo "CDSH_LAB=$lab" >>"$GITHUB_ENV"
        micromamba create -y -q -p "$lab/tools" -c conda-forge 'git>=2.50' git-lfs pre-commit
        micromamba create -y -q -p "$lab/extras" -c conda-forge powershell fish uv
