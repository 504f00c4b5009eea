package main

func Example() {
	main()
	// Output:
	// balance: migrations 4, shutdowns 0, in 1 s
	// the best balance that 2 moves buy: migrations 2, shutdowns 0, in 1 s
	// balance, 1 migration a node at a time: migrations 4, shutdowns 0, in 2 s
	// consolidate: migrations 0, shutdowns 2, in 1 s
	// 2 VMs a rack: migrations 2, shutdowns 0, in 1 s
	// 4 peers apart, with a node off: no plan exists: discrete spread(vm#0, vm#1, vm#2, vm#3) needs 4 nodes; offline(node#3) leaves 3
	// the same as a wish: migrations 3, shutdowns 1, in 2 s
	//   broken: soft(5, discrete spread(vm#0, vm#1, vm#2, vm#3))
	// swap 2 VMs of full nodes, with stop-overs: migrations 3, shutdowns 0, in 3 s
}
