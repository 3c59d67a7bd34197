# fish completion for gsoctl(8)

function __gsoctl_complete
    set -l words (commandline -opc | string replace -r '^~/' -- $HOME/)
    set -l token (commandline -ct)
    set -l typed (string unescape -- $token)
    command -q -- $words[1]; or return
    command $words[1] __complete $words[2..] "$typed" 2>/dev/null </dev/null
    if test $status -eq 1
        # The arguments of a command that has no completions of its own are files.
        complete -C "__gsoctl_takes_files $token"
    end
end

complete -c gsoctl -f -a '(__gsoctl_complete)'
