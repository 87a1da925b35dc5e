name: runcage
description: Runs commands in a cage on the job's checkout, and fails if they plant something that a later step would obey

inputs:
  package:
    description: Where npm gets runcage, such as a tarball or a git URL with a commit. Nothing that the checkout controls
    required: true
  run:
    description: The commands, for bash
    required: true
  options:
    description: Options of `runcage run`, one on each line, without quotes
    default: ""
  review:
    description: Whether the run's review goes into the step's summary, true or false
    default: "true"

outputs:
  report:
    description: The path of the run's report, which no run can write
    value: ${{ steps.cage.outputs.report }}

runs:
  using: composite
  steps:
    - id: cage
      shell: bash
      env:
        CAGE_PACKAGE: ${{ inputs.package }}
        CAGE_RUN: ${{ inputs.run }}
        CAGE_OPTIONS: ${{ inputs.options }}
        CAGE_REVIEW: ${{ inputs.review }}
      # The script stands here and not in a file, which with `uses: ./` the run could rewrite while bash reads it.
      run: |
        refuse() { echo "runcage: $1" >&2; exit 125; }
        # GitHub does not enforce `required`.
        [[ $CAGE_PACKAGE && $CAGE_RUN ]] || refuse "The inputs package and run are required. Set both under with:."
        [[ ${CAGE_REVIEW:=true} == @(true|false) ]] || refuse "The input review must be true or false, not $CAGE_REVIEW."

        options=()
        places=()
        while read -r option; do
          [[ $option ]] || continue
          [[ $option == --?* ]] || refuse "Each line of options must start with an option, such as --env CI. This one does not: $option"
          [[ $option != --report* ]] || refuse "The action places the report itself. Remove --report, and use the output report."
          # One word for each line, so that no value can be taken for the command.
          [[ ! $option =~ ^([^=[:space:]]+)[[:space:]]+(.*) ]] || option=${BASH_REMATCH[1]}=${BASH_REMATCH[2]}
          options+=("$option")
          [[ $option != --@(state-dir|config)=* ]] || places+=("$option")
        done <<<"${CAGE_OPTIONS//$'\r'/}"

        outside=$(mktemp -d "$RUNNER_TEMP/runcage.XXXXXX")
        npm install --prefix "$outside" --no-audit --no-fund --allow-git=root --allow-remote=root -- "$CAGE_PACKAGE"
        echo "report=$outside/report.json" >>"$GITHUB_OUTPUT"

        # The runner's own file lies among its credentials, so the run gets another. Only the default profile can add a directory.
        notes=
        if [[ ${GITHUB_STEP_SUMMARY:-} && " ${options[*]}" != *\ --@(profile|config)=* ]]; then
          notes=$(mktemp -d /tmp/runcage-summary.XXXXXX)
          trap 'rm -rf "$notes"' EXIT
          options+=(--add-dir "$notes" --env "GITHUB_STEP_SUMMARY=$notes/summary.md")
        fi

        # The runner obeys lines such as ::set-output in a step's output, by which the run could name another report.
        token=$(</proc/sys/kernel/random/uuid)
        echo "::stop-commands::$token"
        status=0
        "$outside/node_modules/.bin/runcage" run "${options[@]}" --report "$outside/report.json" \
          -- bash -e -o pipefail -c "${CAGE_RUN//$'\r\n'/$'\n'}" 2>&1 || status=$?
        # A run that was refused has no report. A summary that fails must not hide how the commands ended.
        if [[ ${GITHUB_STEP_SUMMARY:-} && $CAGE_REVIEW == true && -s $outside/report.json ]]; then
          id=$(node -p 'require(process.argv[1]).id' "$outside/report.json")
          "$outside/node_modules/.bin/runcage" review "${places[@]}" --markdown "$id" 2>&1 >>"$GITHUB_STEP_SUMMARY" ||
            echo "runcage could not write its review of this run. See the log of the step." >>"$GITHUB_STEP_SUMMARY"
        fi
        printf '\n::%s::\n' "$token"
        # A link that the run left there could lead to a secret. GitHub drops a summary of over 1 MiB.
        if [[ $notes && -f $notes/summary.md && ! -L $notes/summary.md ]]; then
          # The commands may write any Markdown, so a reader must see where runcage's own page ends.
          [[ $CAGE_REVIEW == false ]] || printf '\n---\n\n## Written by the commands\n\n' >>"$GITHUB_STEP_SUMMARY"
          head -c 500K "$notes/summary.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        ((status == 0)) || exit "$status"

        node -e '
          const { planted, warnings } = require(process.argv[1]);
          if (planted.length > 0 || warnings.some(({ code }) => code === "PLANTED_INCOMPLETE")) {
            console.log("::error::The run planted files, or could not be checked for them. See above.");
            process.exit(1);
          }' "$outside/report.json"
