package files

import "os"

// On Windows a new file takes its access rules from its folder, so there is no owner to keep.

const noFollow = 0

func copyOwner(*os.File, string) {}

func giveAway(*os.File, string) {}

func isBare(*os.File) bool { return false }
