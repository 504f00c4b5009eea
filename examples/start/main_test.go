package main

func Example() {
	main()
	// Output:
	// 0-1 boot node#2
	// 1-2 migrate vm#0 from node#0 to node#2
	// 2-3 shut down node#0
	//
	// spread(vm#0, vm#1) needs 2 nodes; offline(node#0) and offline(node#2) leave 1
}
