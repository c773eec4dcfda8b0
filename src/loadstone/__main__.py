from loadstone._cli import main

main()
