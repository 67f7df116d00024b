# shellcheck shell=bash
# Sourced by the scripts that are run with sudo. It moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

need_root() {
	if ((EUID)); then
		echo "Recording needs root: run 'sudo $0'." >&2
		exit 1
	fi
}

# So that a plain `make` still works after a build with sudo.
return_files_to_owner() {
	local folder

	for folder in build .cache; do
		[[ ! -d $folder ]] || chown -hR --reference=. "$folder"
	done
}

build() {
	make -j"$(nproc)" --no-print-directory "$@"
}
