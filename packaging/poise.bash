# Bash completion for poise. Commands and options come from its --help, so they cannot go stale.
# shellcheck shell=bash

_poise() {
    local program=$1 word=$2 previous=$3 choices
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | awk '/^  -/ { print $1 }')
    else
        case $previous in
        --method)
            choices='euler midpoint rk4 semi_implicit verlet backward_euler implicit_damping
                stable_pd soft_step exact'
            ;;
        --engine) choices='jolt godot3d box2d physx unity bullet mujoco godot' ;;
        --solver) choices='pgs tgs' ;;
        --root) choices='free fixed' ;;
        --up) choices='y z' ;;
        --jacobian) choices='exact fd' ;;
        --lang) choices='c csharp js' ;;
        --color) choices='stability settling limit' ;;
        *) return ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _poise poise
