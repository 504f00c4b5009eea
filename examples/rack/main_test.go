package main

func Example() {
	main()
	// Output:
	// cost 318, optimal: true
	// vm#0 leaves node#0 from 0 s to 9 s, at 1000 Mbit/s
	// vm#1 leaves node#1 from 0 s to 18 s, at 1000 Mbit/s
	// vm#3 leaves node#0 from 9 s to 81 s, at 1000 Mbit/s
	// node#1 is off after 19 s
	// vm#2 leaves node#2 from 18 s to 54 s, at 1000 Mbit/s
	// node#2 is off after 55 s
	// node#0 is off after 82 s
}
