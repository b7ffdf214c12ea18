export default "salut";
