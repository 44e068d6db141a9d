# The example of the hadron masses, from an empty folder to its plot.
set -euo pipefail
here=$(dirname "$0")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
bash "$here/python.sh" matplotlib "$here/../../examples/hadron_masses.py" --small --output "$folder"
[[ $(head -c 4 "$folder/hadron_masses_small.png") == *PNG ]]
