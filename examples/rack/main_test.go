package main

func Example() {
	main()
	// Output:
	// cost 318, optimal: true
	// vm#0 leaves node#0 in 9 s, at 1000 Mbit/s
	// vm#1 leaves node#1 in 18 s, at 1000 Mbit/s
	// vm#2 leaves node#2 in 36 s, at 1000 Mbit/s
	// vm#3 leaves node#0 in 72 s, at 1000 Mbit/s
	// the uplink carries at most 2000 Mbit/s
}
